#pragma once

#include <cstdint>
#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <vector>

namespace zoo::nmt {

/// Words, or markup that stands among them.
struct Inline {
  enum class Kind : std::uint8_t {
    Text,     ///< As a reader sees it, with nothing escaped.
    Opening,  ///< These two nest.
    Closing,
    Mark,   ///< No part of the sentence, as a line break or a bookmark.
    Value,  ///< A word that stays as it is, as code, a variable or an image.
  };

  Kind kind = Kind::Text;
  std::string text;  ///< That of markup means something only to its format.

  bool operator==(const Inline&) const = default;
};

using RichText = std::vector<Inline>;

/// What is translated by itself: a paragraph, a message, or the cues that a sentence spans.
struct Unit {
  RichText source;
  std::string place;  ///< For messages: "page.html:12".
};

struct TranslatedUnit {
  /// Has each piece of the source's markup once, well nested. Nothing if the unit is to stay as it was.
  std::optional<RichText> text;
  bool is_remembered = false;       ///< From the translation memory, so it needs no review.
  std::vector<std::string> doubts;  ///< Flags and a poor estimate, for the reviewer.
};

/// A parsed file. It leaves out of its units what is translated already, or must not be.
class Document {
 public:
  virtual ~Document() = default;

  virtual const std::vector<Unit>& units() const = 0;
  /// Takes one for each unit. `language` is the target's BCP 47 tag, or empty if that is not known.
  virtual void write(std::span<const TranslatedUnit> translations, const std::string& language,
                     std::ostream& out) const = 0;
};

}  // namespace zoo::nmt

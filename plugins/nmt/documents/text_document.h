#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/nmt/documents/document.h"

namespace zoo::nmt {

using Translations = std::span<const TranslatedUnit>;

/// New text for a stretch of a document. An empty stretch is a place at which to insert it.
struct Edit {
  std::string_view stretch;
  std::string text;
};

/// A file that is written by editing its text, so that every other byte stays. A stretch is a view of
/// `text()`.
class TextDocument : public Document {
 public:
  TextDocument(std::string text, std::string name);
  TextDocument(const TextDocument&) = delete;
  TextDocument& operator=(const TextDocument&) = delete;
  ~TextDocument() override = default;

  const std::vector<Unit>& units() const final { return _units; }
  void write(Translations translations, const std::string& language, std::ostream& out) const final;

  std::string_view text() const { return _text; }
  const std::string& name() const { return _name; }
  /// Without their ends.
  const std::vector<std::string_view>& lines() const { return _lines; }
  /// The one that the file has first.
  const std::string& line_end() const { return _line_end; }
  /// "page.html:12"
  std::string place(std::string_view stretch) const;

  /// Returns its index.
  std::size_t add_unit(RichText source, std::string_view stretch);

 private:
  /// Only the translations that make a difference have text. If none does, `language` is empty.
  virtual std::vector<Edit> edits(Translations translations, const std::string& language) const = 0;

  std::string _text;
  std::string _name;
  std::vector<std::string_view> _lines;
  std::string _line_end = "\n";
  std::vector<Unit> _units;
};

/// From the start of one stretch to the end of another.
inline std::string_view spanning(std::string_view first, std::string_view last) {
  return {first.begin(), last.end()};
}

/// The edits are of stretches of `text`. One that starts inside another is left out.
std::string edited(std::string_view text, std::vector<Edit> edits);

bool any_is_translated(Translations translations);

/// "Review: short, figures", fit for a comment in any format. Empty if there are no doubts.
std::string review_note(Translations translations);

}  // namespace zoo::nmt

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "plugins/nmt/documents/document.h"

namespace zoo::nmt {

/// A source and its translation, as a file of both has them. Markup that stands for the same has the same
/// text on both sides. A side that the file lacks is empty.
struct StoredPair {
  RichText source;
  RichText target;
  std::int64_t line = 0;
  bool needs_review = false;  ///< The file says so, or that a machine made it.
};

/// Tags such as "de", which also stands for "de-AT". Either may be empty.
struct LanguagePair {
  std::string source;
  std::string target;
};

/// Reads a file of any size in bounded memory.
class StoredPairs {
 public:
  virtual ~StoredPairs() = default;
  virtual std::optional<StoredPair> next() = 0;
  /// Those of the pairs so far.
  virtual LanguagePair languages() const = 0;
};

/// The words alone. A line break is a mark whose text is "\n".
inline std::string plain_text(const RichText& text) {
  std::string plain;
  for (const Inline& piece : text) {
    if (piece.kind == Inline::Kind::Text) plain += piece.text;
    if (piece.kind == Inline::Kind::Mark && piece.text == "\n") plain += ' ';
  }
  return plain;
}

}  // namespace zoo::nmt

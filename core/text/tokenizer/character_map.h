#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/text/tokenizer/aligned_text.h"

namespace zoo::tokenizer {

/// SentencePiece's precompiled rules of normalisation, applied as the `tokenizers` library does: to a short
/// grapheme as a whole, and else to each character.
class CharacterMap {
 public:
  /// Throws an InputError if they are damaged.
  explicit CharacterMap(std::string_view rules);

  AlignedText operator()(const AlignedText& text) const;

 private:
  /// What the shortest rule that `text` starts with makes of it.
  std::optional<std::string_view> find(std::string_view text) const;

  std::vector<std::uint32_t> _units;  // A trie in Darts' double array.
  std::string _replacements;          // Each ends with a zero.
  std::array<bool, 256> _is_plain{};  // ASCII that no rule changes.
};

}  // namespace zoo::tokenizer

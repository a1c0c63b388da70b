#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/text/tokenizer/characters.h"

namespace zoo::tokenizer {

/// The bytes of one character of the raw text.
struct Origin {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

/// Valid UTF-8 that knows, through every rewriting, where each of its bytes came from.
class AlignedText {
 public:
  /// Empty, with room for about `size` bytes.
  explicit AlignedText(std::size_t size = 0);
  /// A byte that is not UTF-8 becomes U+FFFD.
  static AlignedText of_raw(std::string_view raw);

  std::string_view bytes() const { return _bytes; }
  std::size_t size() const { return _bytes.size(); }
  Origin origin(std::size_t at) const { return _origins[at]; }
  AlignedText part(Range range) const;

  void append(std::string_view bytes, Origin origin) {
    for (const char byte : bytes) {
      _bytes.push_back(byte);
      _origins.push_back(origin);
    }
  }
  void append(char32_t code, Origin origin);
  void append(const AlignedText& other, Range range);

  /// Calls `visit(code, origin)` for each character.
  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (std::size_t at = 0; at < size();) {
      const Character character = character_at(_bytes, at);
      visit(character.code, _origins[at]);
      at += character.size;
    }
  }

 private:
  std::string _bytes;
  std::vector<Origin> _origins;
};

}  // namespace zoo::tokenizer

#pragma once

#include <string_view>

namespace zoo {

/// An imported vocabulary is CBOR, after that format's own signature.
inline constexpr std::string_view imported_mark = "\xD9\xD9\xF7";

/// A model's first field is its first piece, whose first field is its text.
inline bool is_sentencepiece(std::string_view bytes) {
  return bytes.size() > 8 && bytes[0] == '\n' && bytes[1] != '\n' && bytes[1] != '\r' && bytes[2] == '\n' &&
         bytes.substr(0, 64).find('\x15') != std::string_view::npos;
}

}  // namespace zoo

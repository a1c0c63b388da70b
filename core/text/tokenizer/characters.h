#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace zoo::tokenizer {

/// Bytes of a text.
struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;

  std::size_t size() const { return end - begin; }
  std::string_view of(std::string_view text) const { return text.substr(begin, size()); }
};

struct Character {
  char32_t code = 0;
  std::size_t size = 0;  ///< In bytes.
};

inline bool is_ascii(char byte) {
  return static_cast<unsigned char>(byte) < 0x80;
}

inline bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80;
}

/// Here and below, `text` is valid UTF-8.
inline Character character_at(std::string_view text, std::size_t at) {
  const auto first = static_cast<unsigned char>(text[at]);
  if (first < 0x80) return {first, 1};
  const std::size_t size =
      2 + static_cast<std::size_t>(first >= 0xE0) + static_cast<std::size_t>(first >= 0xF0);
  char32_t code = first & (0x7FU >> size);
  for (std::size_t i = 1; i < size; ++i) code = (code << 6U) | (text[at + i] & 0x3FU);
  return {code, size};
}

inline Character character_before(std::string_view text, std::size_t at) {
  while (continues_character(text[--at])) {
  }
  return character_at(text, at);
}

/// The number of bytes that `text`, which may be anything, starts with that are valid UTF-8.
std::size_t valid_prefix(std::string_view text);

/// `range` without the white space at the ends that are named.
Range stripped(std::string_view text, Range range, bool left, bool right);

/// Unicode's White_Space.
inline bool is_white_space(char32_t c) {
  if (c < 0x1680) return c == ' ' || (c >= '\t' && c <= '\r') || c == 0x85 || c == 0xA0;
  return c == 0x1680 || (c >= 0x2000 && c <= 0x200A) || c == 0x2028 || c == 0x2029 || c == 0x202F ||
         c == 0x205F || c == 0x3000;
}

/// With all of ASCII's symbols.
bool is_punctuation(char32_t c);
bool is_number(char32_t c);
/// A regular expression's \w.
bool is_part_of_word(char32_t c);

/// GPT-2's alphabet has a visible letter for each byte.
std::string_view letter_of_byte(char byte);
std::string letters_of_bytes(std::string_view bytes);
/// Nothing if a letter is not of that alphabet.
std::optional<std::string> bytes_of_letters(std::string_view letters);

/// What SentencePiece writes for a blank.
inline constexpr std::string_view word_mark = "\u2581";

void replace_all(std::string& text, std::string_view part, std::string_view replacement);

}  // namespace zoo::tokenizer

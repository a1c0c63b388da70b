#include "core/text/tokenizer/characters.h"

#include <utf8proc.h>

#include <array>
#include <cstdint>

#include "zoo/unicode.h"

namespace zoo::tokenizer {
namespace {

bool is_between(char32_t c, utf8proc_category_t first, utf8proc_category_t last) {
  const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(c));
  return category >= first && category <= last;
}

/// A visible byte stands for itself, and the others follow in order from U+0100 on.
struct ByteAlphabet {
  std::array<std::string, 256> letters;
  std::array<std::int16_t, 512> bytes{};  // By code point; -1 for none.

  ByteAlphabet() {
    bytes.fill(-1);
    char32_t next = 0x100;
    for (char32_t byte = 0; byte < 256; ++byte) {
      const bool is_hidden = byte <= ' ' || (byte >= 0x7F && byte <= 0xA0) || byte == 0xAD;
      const char32_t letter = is_hidden ? next++ : byte;
      letters[byte] = to_utf8({&letter, 1});
      bytes[letter] = static_cast<std::int16_t>(byte);
    }
  }
};

const ByteAlphabet& byte_alphabet() {
  static const ByteAlphabet alphabet;
  return alphabet;
}

}  // namespace

std::size_t valid_prefix(std::string_view text) {
  std::size_t at = 0;
  while (at < text.size()) {
    utf8proc_int32_t code = 0;
    const utf8proc_ssize_t size =
        is_ascii(text[at]) ? 1
                           : utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(&text[at]),
                                              static_cast<utf8proc_ssize_t>(text.size() - at), &code);
    if (size <= 0) break;
    at += size;
  }
  return at;
}

Range stripped(std::string_view text, Range range, bool left, bool right) {
  while (left && range.size() > 0 && is_white_space(character_at(text, range.begin).code)) {
    range.begin += character_at(text, range.begin).size;
  }
  while (right && range.size() > 0 && is_white_space(character_before(text, range.end).code)) {
    range.end -= character_before(text, range.end).size;
  }
  return range;
}

bool is_punctuation(char32_t c) {
  if (c >= 0x80) return is_between(c, UTF8PROC_CATEGORY_PC, UTF8PROC_CATEGORY_PO);
  return (c >= '!' && c <= '/') || (c >= ':' && c <= '@') || (c >= '[' && c <= '`') || (c >= '{' && c <= '~');
}

bool is_number(char32_t c) {
  return is_between(c, UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_NO);
}

bool is_part_of_word(char32_t c) {
  const bool is_joiner = c == 0x200C || c == 0x200D;
  const bool is_enclosed_letter = (c >= 0x24B6 && c <= 0x24E9) || (c >= 0x1F130 && c <= 0x1F149) ||
                                  (c >= 0x1F150 && c <= 0x1F169) || (c >= 0x1F170 && c <= 0x1F189);
  return is_between(c, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_NL) ||
         is_between(c, UTF8PROC_CATEGORY_PC, UTF8PROC_CATEGORY_PC) || is_joiner || is_enclosed_letter;
}

std::string_view letter_of_byte(char byte) {
  return byte_alphabet().letters[static_cast<unsigned char>(byte)];
}

std::string letters_of_bytes(std::string_view bytes) {
  std::string letters;
  for (const char byte : bytes) letters += letter_of_byte(byte);
  return letters;
}

std::optional<std::string> bytes_of_letters(std::string_view letters) {
  const auto& table = byte_alphabet().bytes;
  std::string bytes;
  for (std::size_t at = 0; at < letters.size();) {
    const Character letter = character_at(letters, at);
    if (letter.code >= table.size() || table[letter.code] < 0) return std::nullopt;
    bytes += static_cast<char>(table[letter.code]);
    at += letter.size;
  }
  return bytes;
}

void replace_all(std::string& text, std::string_view part, std::string_view replacement) {
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + replacement.size())) {
    text.replace(at, part.size(), replacement);
  }
}

}  // namespace zoo::tokenizer

#include "zoo/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

namespace zoo {
namespace {

utf8proc_category_t category_of(char32_t c) {
  return utf8proc_category(static_cast<utf8proc_int32_t>(c));
}

bool has_case(char32_t c) {
  return category_of(c) >= UTF8PROC_CATEGORY_LU && category_of(c) <= UTF8PROC_CATEGORY_LT;
}

}  // namespace

std::u32string to_code_points(std::string_view text) {
  std::u32string points;
  points.reserve(text.size());
  while (!text.empty()) {
    utf8proc_int32_t point = static_cast<unsigned char>(text[0]);
    const utf8proc_ssize_t length =
        point < 0x80 ? 1
                     : utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                        std::ssize(text), &point);
    points += length > 0 ? static_cast<char32_t>(point) : U'\uFFFD';
    text.remove_prefix(std::max<utf8proc_ssize_t>(length, 1));
  }
  return points;
}

std::string to_utf8(std::u32string_view text) {
  std::string bytes;
  bytes.reserve(text.size());
  for (const char32_t c : text) {
    std::array<utf8proc_uint8_t, 4> encoded{};
    const utf8proc_ssize_t length = utf8proc_encode_char(static_cast<utf8proc_int32_t>(c), encoded.data());
    bytes.append(reinterpret_cast<const char*>(encoded.data()), length);
  }
  return bytes;
}

bool is_space(char32_t c) {
  if (c < 0x80) return (c >= 0x09 && c <= 0x0D) || (c >= 0x1C && c <= 0x20);
  return c == 0x85 || (category_of(c) >= UTF8PROC_CATEGORY_ZS && category_of(c) <= UTF8PROC_CATEGORY_ZP);
}

bool is_word_character(char32_t c) {
  const bool is_variation_selector = c >= 0xFE00 && c <= 0xFE0F;  // A mark, but of emoji.
  return category_of(c) >= UTF8PROC_CATEGORY_LU && category_of(c) <= UTF8PROC_CATEGORY_NO &&
         !is_variation_selector;
}

bool is_upper_case(char32_t c) {
  return category_of(c) == UTF8PROC_CATEGORY_LU;
}

std::u32string lower_case(std::u32string_view text) {
  std::u32string lower;
  lower.reserve(text.size());
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == U'\u0130') {
      lower += U"i\u0307";
    } else if (text[i] == U'\u03A3' && i > 0 && has_case(text[i - 1]) &&
               (i + 1 == text.size() || !has_case(text[i + 1]))) {
      lower += U'\u03C2';  // A sigma that ends a word.
    } else {
      lower += static_cast<char32_t>(utf8proc_tolower(static_cast<utf8proc_int32_t>(text[i])));
    }
  }
  return lower;
}

std::vector<std::u32string_view> words_of(std::u32string_view text) {
  std::vector<std::u32string_view> words;
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = std::find_if(text.begin() + begin, text.end(), is_space) - text.begin();
    if (end > begin) words.push_back(text.substr(begin, end - begin));
  }
  return words;
}

std::string tidy(std::string_view text) {
  std::u32string points;
  bool may_compose = false;
  for (const char32_t c : to_code_points(text)) {
    may_compose = may_compose || c >= 0x300;
    if (!is_space(c) && c >= 0x20 && (c < 0x7F || c > 0x9F)) {
      points += c;
    } else if (!points.empty() && points.back() != U' ') {
      points += U' ';
    }
  }
  if (points.ends_with(U' ')) points.pop_back();
  std::string bytes = to_utf8(points);
  if (!may_compose) return bytes;
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> composed(
      utf8proc_NFC(reinterpret_cast<const utf8proc_uint8_t*>(bytes.c_str())), &std::free);
  if (!composed) throw std::bad_alloc();
  return reinterpret_cast<const char*>(composed.get());
}

std::string decomposed(const std::string& text) {
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> result(
      utf8proc_NFKD(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), &std::free);
  return result ? reinterpret_cast<const char*>(result.get()) : text;
}

}  // namespace zoo

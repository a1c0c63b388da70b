#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace zoo {

/// A byte that is not UTF-8 becomes U+FFFD.
std::u32string to_code_points(std::string_view text);
std::string to_utf8(std::u32string_view text);

/// As Python's str.isspace, on which the public metrics are built.
bool is_space(char32_t c);
/// A letter, with its marks, or a digit.
bool is_word_character(char32_t c);
bool is_upper_case(char32_t c);

/// NFKD: accents come apart from their letters, and ligatures and the like are spelt out.
std::string decomposed(const std::string& text);

/// As Python's str.lower.
std::u32string lower_case(std::u32string_view text);

/// The stretches between white space. They refer to `text`.
std::vector<std::u32string_view> words_of(std::u32string_view text);

/// Composed (NFC), with one blank for each run of white space or control characters, and none at the ends.
std::string tidy(std::string_view text);

}  // namespace zoo

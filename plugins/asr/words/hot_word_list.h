#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "zoo/settings.h"

namespace zoo::asr {

inline constexpr const char* hot_words_key = "decode.hot_words";
inline constexpr std::size_t max_hot_words = 2000;
inline constexpr std::size_t max_hot_word_characters = 100;

/// Adds the names and phrases in `text`, between which are commas, semicolons, tabs or line ends. `place`
/// starts the message if there are too many.
void add_hot_words(std::string_view text, const std::string& place, std::vector<std::string>& list);

/// Those of `decode.hot_words`, and of the files that it names.
std::vector<std::string> read_hot_words(const Settings& settings);
bool names_hot_word_file(const Settings& settings);

}  // namespace zoo::asr

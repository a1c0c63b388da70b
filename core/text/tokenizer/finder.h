#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/text/tokenizer/characters.h"
#include "core/text/tokenizer/description.h"

namespace zoo::tokenizer {

/// Appends a text's matches, in order. None is empty.
using Finder = std::function<void(std::string_view text, std::vector<Range>& matches)>;

/// From {"String": ...} or {"Regex": ...}.
Finder read_finder(const Field& pattern);
Finder literal_finder(std::string literal);
Finder expression_finder(const std::string& expression);

/// Each character for which `Test` holds is a match.
template <bool (*Test)(char32_t)>
void find_characters(std::string_view text, std::vector<Range>& matches) {
  for (std::size_t at = 0; at < text.size();) {
    const Character character = character_at(text, at);
    if (Test(character.code)) matches.push_back({at, at + character.size});
    at += character.size;
  }
}

}  // namespace zoo::tokenizer

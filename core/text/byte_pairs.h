#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "zoo/vocabulary.h"

namespace zoo {

/// The bytes of a token in GPT-2's alphabet, which has a visible letter for each byte.
std::string bytes_of_token(std::string_view token);

/// Cuts text into words as GPT-2 does, and merges each one's bytes, the pair with the lowest id first.
std::vector<Token> merge_byte_pairs(std::string_view text, const std::unordered_map<std::string, Token>& ids);

}  // namespace zoo

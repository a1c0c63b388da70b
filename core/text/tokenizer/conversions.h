#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace zoo::tokenizer {

/// The tokenizer.json that cuts as a SentencePiece model does. Its control pieces become added tokens.
std::string json_of_sentencepiece(std::string_view model);

/// GPT-2's kind. `tokens` are in its alphabet and in the order of merging, and `end` is added after them.
std::string json_of_byte_pairs(const std::vector<std::string>& tokens, std::string_view end);

}  // namespace zoo::tokenizer

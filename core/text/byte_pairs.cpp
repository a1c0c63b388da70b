#include "core/text/byte_pairs.h"

#include <algorithm>

#include "zoo/error.h"
#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo {
namespace {

/// Merging takes the square of a word's length, so a longer run is cut first.
constexpr std::size_t max_word_bytes = 256;

void merge_word(std::string_view word, const std::unordered_map<std::string, Token>& ids,
                std::vector<Token>& tokens) {
  std::vector<std::string> parts;
  for (const char byte : word) parts.emplace_back(1, byte);
  while (true) {
    std::size_t best = 0;
    Token lowest = INT64_MAX;
    for (std::size_t i = 1; i < parts.size(); ++i) {
      const auto merged = ids.find(parts[i - 1] + parts[i]);
      if (merged == ids.end() || merged->second >= lowest) continue;
      best = i;
      lowest = merged->second;
    }
    if (best == 0) break;
    parts[best - 1] += parts[best];
    parts.erase(parts.begin() + static_cast<std::ptrdiff_t>(best));
  }
  for (const std::string& part : parts) tokens.push_back(ids.at(part));
}

}  // namespace

std::string bytes_of_token(std::string_view token) {
  // A visible byte stands for itself, and the others follow in order from U+0100 on.
  static const std::string hidden = [] {
    std::string bytes;
    for (int byte = 0; byte < 256; ++byte) {
      if (byte <= ' ' || (byte >= 0x7F && byte <= 0xA0) || byte == 0xAD) bytes += static_cast<char>(byte);
    }
    return bytes;
  }();
  std::string bytes;
  for (const char32_t letter : to_code_points(token)) {
    if (letter >= 256 + hidden.size()) {
      throw InputError(cat("the token ", quote(token), " is not made of bytes."));
    }
    bytes += letter < 256 ? static_cast<char>(letter) : hidden[letter - 256];
  }
  return bytes;
}

std::vector<Token> merge_byte_pairs(std::string_view text,
                                    const std::unordered_map<std::string, Token>& ids) {
  static const Pattern words(R"('(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)");
  std::vector<Token> tokens;
  for (const std::string_view word : words.find_all(text)) {
    for (std::size_t at = 0; at < word.size(); at += max_word_bytes) {
      merge_word(word.substr(at, max_word_bytes), ids, tokens);
    }
  }
  return tokens;
}

}  // namespace zoo

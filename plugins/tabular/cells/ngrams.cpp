#include "plugins/tabular/cells/ngrams.h"

#include <algorithm>

#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::tabular {
namespace {

constexpr std::size_t longest_word = 40;

/// Thai and Lao, kana, and Chinese characters.
bool is_word_alone(char32_t c) {
  return (c >= 0x0E00 && c <= 0x0EFF) || (c >= 0x3040 && c <= 0x9FFF) || (c >= 0x20000 && c <= 0x3FFFF);
}

}  // namespace

std::vector<std::string> ngrams_of(std::string_view text) {
  const std::u32string letters = to_code_points(fold(text));
  std::vector<std::string> ngrams;
  for (std::size_t begin = 0, end = 0; begin < letters.size(); begin = end) {
    end = begin + 1;
    if (!is_word_character(letters[begin])) continue;
    while (!is_word_alone(letters[begin]) && end < letters.size() && is_word_character(letters[end]) &&
           !is_word_alone(letters[end])) {
      ++end;
    }
    ngrams.push_back(
        to_utf8(std::u32string_view(letters).substr(begin, std::min(end - begin, longest_word))));
  }
  const std::size_t words = ngrams.size();
  for (std::size_t second = 1; second < words; ++second) {
    ngrams.push_back(ngrams[second - 1] + ' ' + ngrams[second]);
  }
  return ngrams;
}

bool has_several_words(std::string_view text) {
  const std::u32string letters = to_code_points(text);
  return words_of(letters).size() > 1 || std::ranges::count_if(letters, is_word_alone) > 3;
}

NgramIndex::NgramIndex(const std::vector<std::string>& ngrams) {
  _numbers.reserve(ngrams.size());
  for (std::uint32_t number = 0; const std::string& ngram : ngrams) _numbers.emplace(ngram, ++number);
}

bool NgramIndex::encode(std::string_view text, std::span<float> slots) const {
  std::vector<std::uint32_t> numbers;
  for (const std::string& ngram : ngrams_of(text)) {
    if (const auto found = _numbers.find(ngram); found != _numbers.end()) numbers.push_back(found->second);
  }
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
  // The commonest come first, and say least.
  const auto kept = std::span(numbers).last(std::min(numbers.size(), slots.size()));
  std::fill(std::ranges::copy(kept, slots.begin()).out, slots.end(), 0.0F);
  return kept.size() == numbers.size();
}

}  // namespace zoo::tabular

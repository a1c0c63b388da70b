#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace zoo::tabular {

/// A text's words in lower case, and then its pairs of neighbours. In a script without blanks each character
/// is a word.
std::vector<std::string> ngrams_of(std::string_view text);

/// Whether it has several words, as prose has and a code has not.
bool has_several_words(std::string_view text);

class NgramIndex {
 public:
  explicit NgramIndex(const std::vector<std::string>& ngrams);

  /// Fills `slots` with the numbers from 1 of the known n-grams, each once, and zeros. False if some had no
  /// room.
  bool encode(std::string_view text, std::span<float> slots) const;

 private:
  std::unordered_map<std::string, std::uint32_t> _numbers;
};

}  // namespace zoo::tabular

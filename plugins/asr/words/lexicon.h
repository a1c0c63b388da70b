#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "zoo/vocabulary.h"

namespace zoo::asr {

/// A model's tokens as text, whether a vocabulary or an alphabet has them.
struct Lexicon {
  std::int64_t size = 0;
  std::function<std::vector<Token>(std::string_view text)> encode;
  std::function<const std::string&(Token token)> spelling;

  static Lexicon of(const Vocabulary& vocabulary);
};

/// Whether it is of a script that puts no blanks between words, such as Chinese or Thai.
bool is_unspaced(char32_t character);

struct WrittenWord {
  std::string text;  ///< As Word's.
  /// Its tokens are [first, end), but for the punctuation before and after them.
  std::size_t first = 0;
  std::size_t end = 0;
};

/// At blanks, and in a script without them wherever a token and a character end together. Punctuation goes
/// with the word that it follows or opens.
std::vector<WrittenWord> split_words(std::span<const Token> tokens, const Lexicon& lexicon);

}  // namespace zoo::asr

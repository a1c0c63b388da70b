#include "plugins/asr/words/lexicon.h"

#include <gtest/gtest.h>

#include <numeric>
#include <string>
#include <vector>

#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::asr {
namespace {

/// Tokens between bars become words between bars, each with the range of its spoken tokens.
std::string words_in(const std::string& barred) {
  const std::vector<std::string> spellings = split(barred, '|');
  std::vector<Token> tokens(spellings.size());
  std::iota(tokens.begin(), tokens.end(), 0);
  const Lexicon lexicon{.spelling = [&](Token token) -> const std::string& { return spellings[token]; }};
  std::vector<std::string> words;
  std::string joined;
  for (const WrittenWord& word : split_words(tokens, lexicon)) {
    words.push_back(cat(word.text, word.first, word.end));
    joined += word.text;
  }
  EXPECT_EQ(trim(joined), tidy(join(spellings, "")));
  return join(words, "|");
}

TEST(Words, EndAtBlanksAndTakeTheirPunctuation) {
  EXPECT_EQ(words_in(" Well|,| \"|Mr|.| Sher|burn|?\""), " Well,01| \"Mr.34| Sherburn?\"57");
  EXPECT_EQ(words_in(" 3|.|5|%| well|-|known"), " 3.5%04| well-known47");
  EXPECT_EQ(words_in(" -| Quoi| ?| ¿|Qué|?"), " - Quoi ?12| ¿Qué?45");
  EXPECT_EQ(words_in(" ..."), " ...01");
}

TEST(Words, AreSpeltByLettersToo) {
  EXPECT_EQ(words_in("A| || |B|E|\n|C| "), " A01| BE46| C78");
  EXPECT_EQ(words_in(" | "), "");
}

TEST(Words, AreTokensOfWholeCharactersWhereThereAreNoBlanks) {
  EXPECT_EQ(words_in("我们|\xE4\xB9|\xB0|i|Phone|。|「|好|」"), "我们01|买13|iPhone。35|「好」78");
  EXPECT_EQ(words_in("ก|\u0E34|น"), "ก\u0E3402|น23");
}

TEST(Words, AreValidTextWhateverTheBytes) {
  EXPECT_EQ(words_in("\xB0| a|\xE4| e|\u0301"), " \uFFFD01| a\uFFFD13| \u00E935");
}

}  // namespace
}  // namespace zoo::asr

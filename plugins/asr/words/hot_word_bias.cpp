#include "plugins/asr/words/hot_word_bias.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "plugins/asr/text.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::asr {
namespace {

char32_t capital_of(char32_t letter) {
  static const std::map<char32_t, char32_t> capitals = [] {
    constexpr char32_t end_of_cased_alphabets = 0x2000;
    std::map<char32_t, char32_t> by_small;
    for (char32_t c = 0; c < end_of_cased_alphabets; ++c) {
      if (is_upper_case(c)) by_small.emplace(lower_case({&c, 1}).at(0), c);
    }
    return by_small;
  }();
  const auto found = capitals.find(letter);
  return found == capitals.end() ? letter : found->second;
}

std::set<std::string> letter_cases(const std::string& phrase) {
  std::u32string opening = to_code_points(phrase);
  const std::u32string small = lower_case(opening);
  std::u32string capitals = small;
  std::u32string initials = small;
  for (std::size_t i = 0; i < small.size(); ++i) {
    capitals[i] = capital_of(small[i]);
    if (i == 0 || small[i - 1] == U' ' || small[i - 1] == U'-') initials[i] = capitals[i];
  }
  opening[0] = capital_of(opening[0]);
  return {phrase, to_utf8(opening), to_utf8(small), to_utf8(capitals), to_utf8(initials)};
}

/// As after a bracket or in Chinese, where no blank goes before it.
std::vector<Token> encode_without_blank(const std::string& text, const Lexicon& lexicon) {
  const std::vector<Token> bracket = lexicon.encode("(");
  std::vector<Token> tokens = lexicon.encode('(' + text);
  tokens.erase(tokens.begin(), std::ranges::mismatch(tokens, bracket).in1);
  return tokens;
}

bool spells(const std::vector<Token>& tokens, const std::string& text, const Lexicon& lexicon) {
  std::string spelt;
  for (const Token token : tokens) spelt += lexicon.spelling(token);
  return normalise(spelt) == normalise(text);
}

std::vector<search::TokenShape> token_shapes(const Lexicon& lexicon) {
  const auto is_letter = [](char32_t c) { return is_word_character(c) && !is_unspaced(c); };
  std::vector<search::TokenShape> shapes(lexicon.size);
  for (Token token = 0; token < lexicon.size; ++token) {
    const std::string& bytes = lexicon.spelling(token);
    if (bytes.empty()) continue;
    const std::u32string characters = to_code_points(bytes);
    const std::ptrdiff_t length = std::ssize(bytes) - std::ranges::count(bytes, ' ');
    shapes[token] = {static_cast<std::uint8_t>(std::min<std::ptrdiff_t>(length, UINT8_MAX)),
                     is_letter(characters.front()), is_letter(characters.back())};
  }
  return shapes;
}

}  // namespace

search::PhraseBias hot_word_bias(std::span<const std::string> hot_words, const Lexicon& lexicon,
                                 double weight) {
  if (hot_words.empty()) return {};
  search::PhraseBias bias(token_shapes(lexicon), static_cast<float>(weight));
  std::vector<std::string> unwritable;
  for (const std::string& phrase : hot_words) {
    bool is_spelt = false;
    for (const std::string& text : letter_cases(phrase)) {
      for (const std::vector<Token>& tokens : {lexicon.encode(text), encode_without_blank(text, lexicon)}) {
        if (!spells(tokens, text, lexicon)) continue;
        bias.add(tokens);
        is_spelt = true;
      }
    }
    if (!is_spelt) unwritable.push_back(quote(phrase));
  }
  if (unwritable.empty()) return bias;
  const std::string message =
      cat("this model lacks the characters for ", count_of(std::ssize(unwritable), "hot word"), ": ",
          join(unwritable, ", ", 5), ". Spell them as it would.");
  if (bias.empty()) throw InputError(message);
  warn(message);
  return bias;
}

}  // namespace zoo::asr

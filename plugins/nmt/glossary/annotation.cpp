#include "plugins/nmt/glossary/annotation.h"

#include <algorithm>
#include <span>

#include "zoo/pattern.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

constexpr std::size_t most_drawn = 3;
constexpr double two_word_share = 0.2;
constexpr double changed_share = 0.3;
constexpr std::size_t shortest_changed = 5;

/// Without its last letter or two, and perhaps with the last of another word.
std::string with_other_ending(std::string_view term, std::string_view other, Random& random) {
  std::u32string letters = to_code_points(term);
  if (letters.size() < shortest_changed) return std::string(term);
  letters.resize(letters.size() - 1 - random.below(2));
  if (random.below(2) == 0) letters += to_code_points(other).back();
  return to_utf8(letters);
}

}  // namespace

void annotate(std::vector<Token>& source, std::string_view term, const Vocabulary& vocabulary,
              std::int64_t most_tokens) {
  const std::vector<Token> tokens = vocabulary.encode(term);
  if (std::ssize(source) + std::ssize(tokens) >= most_tokens ||
      std::ranges::count(tokens, vocabulary.unknown()) > 0) {
    return;
  }
  source.insert(source.end(), tokens.begin(), tokens.end());
  source.push_back(vocabulary.end());
}

std::vector<std::string> draw_terms(std::string_view target, Random& random) {
  // Short words are seldom terms.
  static const Pattern word(
      R"([\p{Han}\p{Hiragana}\p{Katakana}]{2,3}|[\p{L}\p{M}]{4,}+(?:-[\p{L}\p{M}]++)*+)");
  const std::vector<std::string_view> words = word.find_all(target);
  std::vector<std::string_view> phrases;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const char* begin = words[i].data();
    const bool has_neighbour = i + 1 < words.size() && begin + words[i].size() + 1 == words[i + 1].data();
    if (has_neighbour && random.uniform() < two_word_share) ++i;
    phrases.emplace_back(begin, words[i].data() + words[i].size());
  }
  random.shuffle(std::span(phrases));
  std::vector<std::string> terms(std::min(phrases.size(), 1 + random.below(most_drawn)));
  for (std::size_t i = 0; i < terms.size(); ++i) {
    terms[i] = phrases[i];
    if (random.uniform() >= changed_share) continue;
    const std::string_view other = words[random.below(words.size())];
    terms[i] = with_other_ending(phrases[i], other, random);
  }
  return terms;
}

}  // namespace zoo::nmt

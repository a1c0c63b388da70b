#include "models/search/phrase_bias.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace zoo::search {
namespace {

/// A token is a letter or a blank, and "." ends.
const std::string alphabet = ". abcdeg";

using Texts = std::map<std::string, double>;

std::vector<Token> tokens_of(const std::string& text) {
  std::vector<Token> tokens;
  for (const char letter : text) tokens.push_back(static_cast<Token>(alphabet.find(letter)));
  return tokens;
}

/// Says one of a few texts, each with its probability.
class ModelOfTexts : public StepModel {
 public:
  explicit ModelOfTexts(Texts texts) : _texts(std::move(texts)) {}

  Step step(std::span<const Row> rows, bool /*with_attention*/) override {
    const at::Tensor shares = at::zeros({std::ssize(rows), std::ssize(alphabet)});
    std::vector<std::string> prefixes;
    for (const Row& row : rows) {
      const at::Tensor own = shares[std::ssize(prefixes)];
      const std::string& prefix =
          prefixes.emplace_back(row.parent == Row::none ? "" : _prefixes[row.parent] + alphabet[row.token]);
      for (const auto& [text, probability] : _texts) {
        if (text.starts_with(prefix)) own[tokens_of(text + '.')[prefix.size()]].add_(probability);
      }
    }
    _prefixes = std::move(prefixes);
    return {shares.log()};
  }

 private:
  Texts _texts;
  std::vector<std::string> _prefixes;
};

/// It also checks that the score is the model's own.
std::string favoured(const Texts& texts, const std::vector<std::string>& phrases, float weight = 8,
                     const Options& options = {.length_penalty = 0}) {
  std::vector<TokenShape> shapes(alphabet.size(), {1, true, true});
  shapes[0] = shapes[1] = {};
  PhraseBias bias(shapes, weight);
  for (const std::string& phrase : phrases) bias.add(tokens_of(phrase));
  ModelOfTexts model(texts);
  const Hypothesis best = biased_search(model, std::array<Input, 2>{{{30}, {30}}}, options, bias).at(1);
  std::string text;
  for (const Token token : best.tokens) text += alphabet[token];
  EXPECT_NEAR(best.score, std::log(texts.at(text)) / std::pow(text.size() + 1, options.length_penalty), 1e-5);
  return text;
}

TEST(PhraseBias, FavoursAPhraseAsFarAsItsWeightAllows) {
  const Texts texts{{"a cab", 0.8}, {"a dab", 0.2}};
  EXPECT_EQ(favoured(texts, {}), "a cab");
  EXPECT_EQ(favoured(texts, {"dab"}), "a dab");
  EXPECT_EQ(favoured(texts, {"dab"}, 0.5), "a cab");
  EXPECT_EQ(favoured(texts, {"a dab"}, 8, {.length_penalty = 1}), "a dab");
  EXPECT_EQ(favoured({{"a cab", 0.7}, {"a dab", 0.3}}, {"dab"}, 8, {.beam_size = 1}), "a dab");
}

TEST(PhraseBias, TakesBackTheBonusOfAnUnfinishedPhrase) {
  const Texts texts{{"a cab", 0.8}, {"a dab", 0.2}};
  EXPECT_EQ(favoured(texts, {"dad"}), "a cab");
  EXPECT_EQ(favoured(texts, {"dabbed"}), "a cab");
  EXPECT_EQ(favoured(texts, {"a dab bed"}), "a cab");
}

TEST(PhraseBias, HoldsOnlyForWholeWords) {
  EXPECT_EQ(favoured({{"cabbed", 0.8}, {"dabbed", 0.2}}, {"dab"}), "cabbed");
  EXPECT_EQ(favoured({{"acab", 0.8}, {"adab", 0.2}}, {"dab"}), "acab");
}

TEST(PhraseBias, KeepsAShorterPhraseAndStartsAnewAfterALongerOneFails) {
  EXPECT_EQ(favoured({{"cab bad", 0.8}, {"dab bad", 0.2}}, {"dab", "dab bed"}), "dab bad");
  EXPECT_EQ(favoured({{"a cab", 0.8}, {"a dab", 0.2}}, {"a egg", "dab"}), "a dab");
}

TEST(PhraseBias, GivesNothingForRepeatingAPhrase) {
  // The second "dab" is certain once the blank is there, which nothing pays for.
  EXPECT_EQ(favoured({{"dab", 0.6}, {"dab dab dab", 0.4}}, {"dab"}, 100), "dab");
}

}  // namespace
}  // namespace zoo::search

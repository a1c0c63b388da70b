#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "models/search/beam_search.h"

namespace zoo::search {

/// What a bias needs to know of a token's text. A phrase neither begins nor ends between two letters.
struct TokenShape {
  std::uint8_t length = 0;  ///< In bytes, without blanks.
  bool opens_with_letter = false;
  bool closes_with_letter = false;
};

/// Phrases that a search is to favour, as a trie of their tokens. A hypothesis gets a bonus as it spells one,
/// and loses that again if it leaves the phrase unfinished. The bonus never exceeds what the phrase's tokens
/// have cost, so nothing is gained by repeating it.
class PhraseBias {
 public:
  /// How far a hypothesis has come.
  struct Match {
    std::size_t node = 0;
    bool is_after_letter = false;
    float cost = 0;   ///< The negative log-probability of the tokens up to the node.
    float bonus = 0;  ///< For those tokens.
    float kept = 0;   ///< The part of it that is for a shorter phrase, which is complete.
    float past = 0;   ///< For earlier phrases.
  };

  /// Favours nothing.
  PhraseBias() = default;
  /// `weight` is the largest bonus for one token, in nats. `shapes` has one for each token.
  PhraseBias(std::vector<TokenShape> shapes, float weight);

  void add(std::span<const Token> phrase);
  bool empty() const { return _nodes.size() == 1; }

  /// `log_probability` is the token's own. A greedy search cannot go back on a false start, and gets less for
  /// one.
  Match after(const Match& match, Token token, float log_probability, bool is_greedy) const;
  /// Each token's log-probability, with what `after` would add to the bonus or take from it.
  void score(const Match& match, std::span<const float> log_probabilities, bool is_greedy,
             std::span<float> scores) const;

 private:
  struct Node {
    std::map<Token, std::size_t> children;
    float most_bonus = 0;
    bool is_end = false;
  };

  bool goes_on_with_word(const Match& match, Token token) const {
    return match.is_after_letter && _shapes[token].opens_with_letter;
  }
  float kept_with(const Match& match, Token token) const;
  float bonus_at(std::size_t node, float cost) const;
  float opening_bonus(std::size_t node, float cost, bool is_greedy) const;

  std::vector<TokenShape> _shapes;
  float _weight = 0;
  std::vector<Node> _nodes = std::vector<Node>(1);
};

/// A model's steps under a bias. With an empty one they are as they were.
class BiasedSteps : public StepModel {
 public:
  BiasedSteps(StepModel& model, const PhraseBias& bias, const Options& options)
      : _model(model), _bias(bias), _options(options) {}

  Step step(std::span<const Row> rows, bool with_attention) override;
  void admit(std::int64_t first, std::int64_t end) override { _model.admit(first, end); }

  /// What the bias has added to the score of one of the search's results.
  double bonus_of(std::int64_t input, const Hypothesis& result) const;

 private:
  struct Path {
    PhraseBias::Match match;
    std::uint64_t hash = 0;  // Of its input and its tokens.
  };

  bool is_greedy() const { return _options.beam_size == 1; }
  Path after(std::int64_t row, Token token) const;

  StepModel& _model;
  const PhraseBias& _bias;
  const Options& _options;
  std::vector<Path> _paths;                       // By row of the last step, as is the next.
  at::Tensor _log_probabilities;                  // The model's own.
  std::map<std::uint64_t, float> _final_bonuses;  // By hash: should a path end there.
};

/// Each input's best hypothesis under the bias, with the score that the model alone gives it.
std::vector<Hypothesis> biased_search(StepModel& model, std::span<const Input> inputs, const Options& options,
                                      const PhraseBias& bias);

}  // namespace zoo::search

#include "models/search/phrase_bias.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "zoo/parallel.h"
#include "zoo/random.h"

namespace zoo::search {
namespace {

/// A token of this many bytes earns the whole weight. A phrase that takes more tokens is less familiar to the
/// model, and needs more.
constexpr float whole_token_length = 4;
/// Beyond these the bonus grows no more, or a long phrase would be worth making up.
constexpr float most_whole_tokens = 4;
/// Below 1, so that the model still chooses among spellings that are all favoured.
constexpr float forgiven_share = 0.95F;
/// Of the bonus for a phrase's first token, in a greedy search.
constexpr float greedy_opening_share = 0.25F;

std::uint64_t hash_with(std::uint64_t hash, std::int64_t number) {
  return Random({hash, static_cast<std::uint64_t>(number)}).next();
}

std::span<float> scores_in(const at::Tensor& matrix, std::int64_t row) {
  return {matrix.data_ptr<float>() + (row * matrix.size(1)), static_cast<std::size_t>(matrix.size(1))};
}

}  // namespace

PhraseBias::PhraseBias(std::vector<TokenShape> shapes, float weight)
    : _shapes(std::move(shapes)), _weight(weight) {}

void PhraseBias::add(std::span<const Token> phrase) {
  if (phrase.empty()) return;
  std::size_t node = 0;
  for (const Token token : phrase) {
    const float share =
        std::sqrt(std::min(static_cast<float>(_shapes.at(token).length) / whole_token_length, 1.0F));
    const float most_bonus =
        std::min(_nodes[node].most_bonus + (share * _weight), most_whole_tokens * _weight);
    node = _nodes[node].children.try_emplace(token, _nodes.size()).first->second;
    if (node == _nodes.size()) _nodes.push_back({.most_bonus = most_bonus});
  }
  _nodes[node].is_end = true;
}

float PhraseBias::kept_with(const Match& match, Token token) const {
  return _nodes[match.node].is_end && !goes_on_with_word(match, token) ? match.bonus : match.kept;
}

float PhraseBias::bonus_at(std::size_t node, float cost) const {
  return std::min(_nodes[node].most_bonus, forgiven_share * cost);
}

float PhraseBias::opening_bonus(std::size_t node, float cost, bool is_greedy) const {
  return std::min((is_greedy ? greedy_opening_share : 1) * _nodes[node].most_bonus, forgiven_share * cost);
}

PhraseBias::Match PhraseBias::after(const Match& match, Token token, float log_probability,
                                    bool is_greedy) const {
  Match next{.is_after_letter = _shapes[token].closes_with_letter, .past = match.past};
  const auto& children = _nodes[match.node].children;
  if (const auto child = children.find(token); match.node != 0 && child != children.end()) {
    next.node = child->second;
    next.cost = match.cost - log_probability;
    next.bonus = bonus_at(next.node, next.cost);
    next.kept = kept_with(match, token);
    return next;
  }
  next.past += kept_with(match, token);
  const auto& openings = _nodes[0].children;
  if (const auto child = openings.find(token); child != openings.end() && !goes_on_with_word(match, token)) {
    next.node = child->second;
    next.cost = -log_probability;
    next.bonus = opening_bonus(next.node, next.cost, is_greedy);
  }
  return next;
}

void PhraseBias::score(const Match& match, std::span<const float> log_probabilities, bool is_greedy,
                       std::span<float> scores) const {
  if (match.node == 0) {
    std::ranges::copy(log_probabilities, scores.begin());
  } else {
    for (Token token = 0; token < std::ssize(scores); ++token) {
      scores[token] = log_probabilities[token] + kept_with(match, token) - match.bonus;
    }
  }
  for (const auto [token, node] : _nodes[0].children) {
    if (goes_on_with_word(match, token)) continue;
    scores[token] += opening_bonus(node, -log_probabilities[token], is_greedy);
  }
  if (match.node == 0) return;
  for (const auto [token, node] : _nodes[match.node].children) {
    const float own = log_probabilities[token];
    scores[token] = own + bonus_at(node, match.cost - own) - match.bonus;
  }
}

BiasedSteps::Path BiasedSteps::after(std::int64_t row, Token token) const {
  return {_bias.after(_paths[row].match, token, scores_in(_log_probabilities, row)[token], is_greedy()),
          hash_with(_paths[row].hash, token)};
}

Step BiasedSteps::step(std::span<const Row> rows, bool with_attention) {
  if (_bias.empty()) return _model.step(rows, with_attention);
  std::vector<Path> paths;
  paths.reserve(rows.size());
  for (const auto [input, parent, token] : rows) {
    paths.push_back(parent == Row::none ? Path{.hash = hash_with(0, input)} : after(parent, token));
  }
  _paths = std::move(paths);
  _log_probabilities.reset();

  Step result = _model.step(rows, with_attention);
  if (!std::exchange(result.is_final, true)) result.scores = result.scores.log_softmax(1, at::kFloat);
  _log_probabilities = result.scores.to(at::kCPU, at::kFloat).contiguous();
  result.scores = at::empty_like(_log_probabilities);
  parallel_parts(rows.size(), part_count(rows.size(), 4),
                 [&](std::size_t, std::int64_t begin, std::int64_t end) {
                   for (std::int64_t row = begin; row < end; ++row) {
                     _bias.score(_paths[row].match, scores_in(_log_probabilities, row), is_greedy(),
                                 scores_in(result.scores, row));
                   }
                 });
  for (std::int64_t row = 0; row < std::ssize(rows); ++row) {
    if (const float bonus = after(row, _options.end).match.past; bonus > 0) {
      _final_bonuses[_paths[row].hash] = bonus;
    }
  }
  return result;
}

double BiasedSteps::bonus_of(std::int64_t input, const Hypothesis& result) const {
  std::uint64_t hash = hash_with(0, input);
  for (const Token token : result.tokens) hash = hash_with(hash, token);
  const auto found = _final_bonuses.find(hash);
  if (found == _final_bonuses.end()) return 0;
  const double offset = _options.length_offset;
  const auto length = static_cast<double>(result.tokens.size() + 1);
  return found->second / std::pow((offset + length) / (offset + 1), _options.length_penalty);
}

std::vector<Hypothesis> biased_search(StepModel& model, std::span<const Input> inputs, const Options& options,
                                      const PhraseBias& bias) {
  BiasedSteps steps(model, bias, options);
  std::vector<Hypothesis> best;
  best.reserve(inputs.size());
  for (std::vector<Hypothesis>& found : beam_search(steps, inputs, options)) {
    found.at(0).score -= steps.bonus_of(std::ssize(best), found.at(0));
    best.push_back(std::move(found[0]));
  }
  return best;
}

}  // namespace zoo::search

#pragma once

#include <ATen/ATen.h>

#include <atomic>
#include <span>
#include <vector>

#include "models/search/options.h"

namespace zoo::search {

/// A hypothesis that is to be continued. Those of one input stand together, and inputs stay in order.
struct Row {
  static constexpr std::int64_t none = -1;

  std::int64_t input = 0;
  /// The row of the step before that it extends, or `none` in its input's first step.
  std::int64_t parent = 0;
  Token token = 0;  ///< What it adds to that row.
};

/// Its tensors hold until the model's next step.
struct Step {
  at::Tensor scores;      ///< Logits, [rows, vocabulary]
  at::Tensor attention;   ///< If asked for, [rows, longest source], zero past a source's end.
  bool is_final = false;  ///< The scores are to be taken as log-probabilities, whatever their sum.
};

/// A decoder with its state for one batch. Finished inputs have no rows, so they cost nothing.
class StepModel {
 public:
  virtual ~StepModel() = default;
  virtual Step step(std::span<const Row> rows, bool with_attention) = 0;
  /// Steps whose scores nobody needs, as in a prompt: one for the rows, and then one for each token of
  /// `more`, with which all of them go on.
  virtual void prefill(std::span<const Row> rows, std::span<const Token> more);
  /// The inputs [first, end) join with the next step.
  virtual void admit(std::int64_t /*first*/, std::int64_t /*end*/) {}
};

/// The rows of the next step, if each of these goes on with that token.
std::vector<Row> continued(std::span<const Row> rows, Token token);

struct Input {
  std::int64_t max_length = 0;
  std::int64_t source_length = 0;  ///< For the coverage penalty.
  /// Each hypothesis holds these phrases in this order, whatever the options ban, and their first tokens
  /// nowhere else. They do not count towards `max_length`.
  std::vector<std::vector<Token>> required;
};

/// For each input, one to `n_best` hypotheses, the best first. A beam of 1 is greedy search. No input's
/// result depends on the others.
std::vector<std::vector<Hypothesis>> beam_search(StepModel& model, std::span<const Input> inputs,
                                                 const Options& options);

/// Inputs that wait for a search, and their results. Searches on several threads may share them.
struct Backlog {
  explicit Backlog(std::span<const Input> all) : inputs(all), results(all.size()) {}

  std::span<const Input> inputs;
  std::vector<std::vector<Hypothesis>> results;
  std::atomic<std::int64_t> taken = 0;
  std::atomic<bool> is_abandoned = false;  ///< Ends each search within a step.
};

/// The same for `capacity` inputs at a time: those that finish make room for those that wait.
void beam_search(StepModel& model, Backlog& backlog, std::int64_t capacity, const Options& options);

}  // namespace zoo::search

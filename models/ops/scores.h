#pragma once

// What a search does to the scores [rows, tokens] of a step, on the device that holds them.

#include <ATen/core/Tensor.h>

#include <span>

#include "models/teams/score_kernels.h"

namespace zoo::ops {

using teams::AllowedTokens;

struct ScoredToken {
  std::int64_t token = 0;
  float score = -INFINITY;
};

/// Of one row on the CPU, the best first, and of equals the lowest token. `best` starts with impossible ones.
void pick_best(std::span<const float> scores, std::span<ScoredToken> best);

/// [rows, count, 2] in float64: each row's best tokens, the best first, with their scores or, if it
/// `normalises`, their log-probabilities.
at::Tensor best_scores(const at::Tensor& scores, std::int64_t count, bool normalises);

/// Makes all other tokens of each row impossible, in float32 scores. `banned` is on their device.
void restrict_scores(const at::Tensor& scores, std::span<const AllowedTokens> allowed,
                     const at::Tensor& banned);

}  // namespace zoo::ops

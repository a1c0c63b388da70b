#pragma once

#include <torch/headeronly/util/BFloat16.h>
#include <torch/headeronly/util/Half.h>

#include <variant>

#include "models/teams/attention_kernels.h"
#include "models/teams/ghost_kernels.h"
#include "models/teams/norm_kernels.h"
#include "models/teams/score_kernels.h"
#include "models/teams/sequence_kernels.h"
#include "models/teams/sparse_kernels.h"

namespace zoo::teams {

template <typename... Numbers>
using KernelIn =
    std::variant<SparseSelect, SparseSelectBackward, GhostNorm, GhostStatistics, GhostNormBackward,
                 CtcAlignment, Depthwise, DepthwiseWeightGradient, BestScores, RestrictScores,
                 CrossEntropy<Numbers>..., AddNorm<Numbers>..., AddNormBackward<Numbers>...,
                 NormWeightGradient<Numbers>..., RowAttention<Numbers>..., Wide<RowAttention<Numbers>>...>;

using Kernel = KernelIn<float, c10::BFloat16, c10::Half>;

/// With a team of one thread.
void run_on_host(const Kernel& kernel, Index tasks);

}  // namespace zoo::teams

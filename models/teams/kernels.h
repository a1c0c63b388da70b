#pragma once

#include <torch/headeronly/util/BFloat16.h>
#include <torch/headeronly/util/Half.h>

#include <variant>

#include "models/teams/ghost_kernels.h"
#include "models/teams/sequence_kernels.h"
#include "models/teams/sparse_kernels.h"

namespace zoo::teams {

using Kernel = std::variant<SparseSelect, SparseSelectBackward, GhostNorm, GhostStatistics, GhostNormBackward,
                            CrossEntropy<float>, CrossEntropy<c10::BFloat16>, CrossEntropy<c10::Half>,
                            CtcAlignment, Depthwise, DepthwiseWeightGradient>;

/// What a back end offers under `launcher_name`: it queues the tasks from 0 to `tasks`.
using Launcher = void(const Kernel& kernel, Index tasks);
inline constexpr const char* launcher_name = "teams";

#ifndef __CUDACC__
inline void run_on_host(const Kernel& kernel, Index tasks) {
  std::visit(
      [&](const auto& run) {
        for (Index task = 0; task < tasks; ++task) run(LoneThread(), task);
      },
      kernel);
}
#endif

}  // namespace zoo::teams

#pragma once

// How the fused attentions share their heads among the threads.

#include <functional>

#include "models/ops/kernels/kernels.h"

namespace zoo::ops {

/// One head of `all`, which is head 0, from these rows on.
kernels::HeadTensors select_head(const kernels::HeadTensors& all, std::int64_t head, std::int64_t heads,
                                 std::int64_t size, std::int64_t query_row, std::int64_t key_row);

/// Lengths differ, so threads take a few heads at a time as they become free. `scores` measures the work.
void for_each_head(std::size_t tasks, std::size_t scores, const std::function<void(std::size_t)>& run);

}  // namespace zoo::ops

#pragma once

// How the fused attentions lay out their heads, and share them among the threads.

#include <functional>

#include "models/ops/attention.h"
#include "models/ops/kernels/kernels.h"

namespace zoo::ops {

inline at::Tensor contiguous_if_defined(const at::Tensor& tensor) {
  return tensor.defined() ? tensor.contiguous() : tensor;
}

/// All but the numbers of queries and keys, and the dropout. `distance_scores` may be undefined.
kernels::HeadShape head_shape(std::int64_t width, const at::Tensor& distance_scores,
                              const AttentionOptions& options);

/// Room for the context, and for the weights by distance if they are wanted.
AttentionOutput empty_output(std::int64_t queries, std::int64_t width, const at::Tensor& distance_scores,
                             const AttentionOptions& options);

/// One head of `all`, which is head 0, from these rows on.
kernels::HeadTensors select_head(const kernels::HeadTensors& all, std::int64_t head, std::int64_t heads,
                                 std::int64_t size, std::int64_t query_row, std::int64_t key_row);

/// Lengths differ, so threads take a few heads at a time as they become free. `scores` measures the work.
void for_each_head(std::size_t tasks, std::size_t scores, const std::function<void(std::size_t)>& run);

}  // namespace zoo::ops

#pragma once

// A decoder's keys and values, a row for each token: [rows, 2 * width] side by side, or, under `--precision
// int8` or `bf16` on the CPU, [rows, width] with a key and a value in bfloat16 in each float.

#include "models/ops/attention.h"
#include "models/ops/kernels/kernels.h"

namespace zoo::ops {

/// Without values yet, for rows like those of `keys_values` [.., 2 * width].
at::Tensor empty_cache(const at::Tensor& keys_values, std::int64_t rows);

/// Row i goes to row `places[i]`, or to row i if `places` is undefined.
void store_in_cache(const at::Tensor& keys_values, const at::Tensor& cache, const at::Tensor& places = {});

/// One step of decoding: query i attends to the rows `history[i]` of `cache`, so that beams share their past
/// and nothing is copied when they are reordered. A shorter history has -1 before it. It has no gradient.
AttentionOutput cached_attention(const at::Tensor& queries, const at::Tensor& cache,
                                 const at::Tensor& history, const AttentionOptions& options);

/// A cache on the CPU, for the kernels.
kernels::Past past_in(const at::Tensor& cache, std::int64_t width, const std::int64_t* picked = nullptr);

}  // namespace zoo::ops

#pragma once

#include <ATen/ATen.h>

#include "models/ops/ragged.h"

namespace zoo::ops {

struct AttentionOptions {
  std::int64_t heads = 1;
  double scale = 1;
  bool is_causal = false;
  double dropout = 0;
  /// Optional, [queries, heads, 2 * limit + 1]: added to a score, before `scale`, by the distance from the
  /// query to the key, which is clipped at the limit. The last query stands at the last key.
  at::Tensor distance_scores;
  bool returns_weights = false;
  bool sums_by_distance = true;  ///< False if AttentionOutput::distance_weights is not needed.
};

struct AttentionOutput {
  at::Tensor context;           ///< [queries, width]
  at::Tensor distance_weights;  ///< With `distance_scores`, in their shape: the weights summed by distance.
  at::Tensor weights;           ///< If asked for, [queries, heads, longest keys], without a gradient.
};

/// Within each sequence. `projected` is [elements, 3 * width]: queries, keys and values side by side.
AttentionOutput self_attention(const at::Tensor& projected, const Ragged& sequences,
                               const AttentionOptions& options);

/// From each sequence of `queries` [.., width] to its own, not empty, part of `keys_values` [.., 2 * width].
/// The query spans cover their tensor in order; the key spans do not overlap.
AttentionOutput cross_attention(const at::Tensor& queries, const Ragged& query_spans,
                                const at::Tensor& keys_values, const Ragged& key_spans,
                                const AttentionOptions& options);

/// Whether this session's GPU attends to packed sequences as they are, with such heads and without distances.
bool packs_attention(std::int64_t head_size, double dropout);

}  // namespace zoo::ops

#pragma once

#include <ATen/core/Tensor.h>

namespace zoo::ops {

/// Attention over packed sequences, as a back end gets it.
struct PackedAttention {
  static constexpr const char* kernel_name = "packed_attention";
  /// Gives the context in the shape of the queries, with a gradient; or nothing if it has no kernel for the
  /// case.
  using Kernel = at::Tensor(const PackedAttention& attention);

  at::Tensor queries;  ///< [elements, heads, size], as the keys and values.
  at::Tensor keys;
  at::Tensor values;
  at::Tensor query_bounds;  ///< [sequences + 1], int32
  at::Tensor key_bounds;
  std::int64_t longest_queries;
  std::int64_t longest_keys;
  double scale;
  double dropout;
  bool is_causal;  ///< Only with as many keys as queries.
};

}  // namespace zoo::ops

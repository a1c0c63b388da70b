#pragma once

#include <ATen/core/Tensor.h>

#include "models/teams/kernels.h"

namespace zoo {

/// Attention over packed sequences, as a back end gets it.
struct PackedAttention {
  at::Tensor queries;  ///< [elements, heads, size], as the keys and values.
  at::Tensor keys;
  at::Tensor values;
  at::Tensor query_bounds;  ///< [sequences + 1], int32
  at::Tensor key_bounds;
  std::int64_t longest_queries;  ///< These two may be more than any sequence has, but not than all together.
  std::int64_t longest_keys;
  double scale;
  double dropout;
  bool is_causal;  ///< Only with as many keys as queries.
};

/// What a back end offers beside libtorch's operators.
struct BackEndKernels {
  static constexpr std::size_t most_packed_sequences = 65'534;

  /// Queues the tasks from 0 to `tasks`. A backward pass calls it on a thread that has no session.
  void (*launch)(at::Device device, const teams::Kernel& kernel, teams::Index tasks);
  /// Whether `attend` takes such heads.
  bool (*packs)(std::int64_t head_size, at::ScalarType type, double dropout);
  /// The context in the shape of the queries, with a gradient.
  at::Tensor (*attend)(const PackedAttention& attention);
};

}  // namespace zoo

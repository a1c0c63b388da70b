#pragma once

#include "models/ops/attention.h"

namespace zoo::ops {

/// Which rows of keys and values each query attends to. The tensors are on the device.
struct Reach {
  at::Tensor ranges;  ///< [queries, 3]: the first key, how many there are, and the query's place among them.
  at::Tensor picks;   ///< If defined, the ranges are of this list of rows.
  std::int64_t room;  ///< No query has more keys.
};

/// Whether the device of `like` has `row_attention` for heads of that size.
bool has_row_attention(const at::Tensor& like, std::int64_t head_size);

/// One kernel, which gathers nothing and has no gradient. It heeds neither `is_causal` nor `dropout`, and
/// gives `room` weights for each head.
AttentionOutput row_attention(const at::Tensor& queries, const at::Tensor& keys_values, const Reach& reach,
                              const AttentionOptions& options);

}  // namespace zoo::ops

#pragma once

#include "models/ops/attention.h"

namespace zoo::ops {

/// Attention in plain libtorch. `query_rows` and `key_rows` are as Ragged::padded_rows gives them.
Attended plain_attention(const at::Tensor& queries, const at::Tensor& query_rows,
                         const at::Tensor& keys_values, const at::Tensor& key_rows,
                         const AttentionOptions& options);

}  // namespace zoo::ops

#pragma once

#include "models/ops/attention.h"

namespace zoo::ops {

/// Attention in plain libtorch over padded sequences, or in a back end's kernel where that applies.
AttentionOutput plain_attention(const at::Tensor& queries, const Ragged& query_spans,
                                const at::Tensor& keys_values, const Ragged& key_spans,
                                const AttentionOptions& options);

/// The same for one query [rows, width] against keys and values [rows, steps, 2 * width], of which
/// `is_key` [rows, steps] marks the real ones.
AttentionOutput plain_step_attention(const at::Tensor& queries, const at::Tensor& keys_values,
                                     const at::Tensor& is_key, const AttentionOptions& options);

}  // namespace zoo::ops

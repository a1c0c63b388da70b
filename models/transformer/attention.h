#pragma once

#include <c10/util/FunctionRef.h>

#include <functional>

#include "models/ops/attention.h"
#include "models/transformer/basic_layers.h"

namespace zoo::transformer {

/// The packed rows of several sequences.
struct Sequences {
  at::Tensor rows;  ///< [elements, ...]
  ops::Ragged spans;
};

/// Attends from what a block has projected, in place of the block's own way.
using Attend =
    c10::function_ref<ops::AttentionOutput(const at::Tensor& projected, const ops::AttentionOptions&)>;

class SelfAttention : public ResidualBlock {
 public:
  SelfAttention(const LayerConfig& layer_config, bool is_causal);

  /// `distance_bias` comes from DistanceBias, if the stack has one.
  void add_to(ops::Residual& x, const ops::Ragged& spans, const at::Tensor& distance_bias = {}) const;

  /// `attend` gets queries, keys and values side by side.
  void step(ops::Residual& x, const at::Tensor& distance_bias, Attend attend) const;

 private:
  bool _is_causal;
  std::shared_ptr<Linear> _projection;  // Queries, keys and values in one product.
  std::shared_ptr<Linear> _output;
  at::Tensor _distance_keys;  // [2 * max_distance + 1, head size], as the values.
  at::Tensor _distance_values;
};

/// Is shown an attention's scaled queries and its keys, each [heads, elements, head size].
using AttentionWatcher = std::function<void(const at::Tensor& queries, const at::Tensor& keys)>;

class CrossAttention : public ResidualBlock {
 public:
  explicit CrossAttention(const LayerConfig& layer_config);

  void add_to(ops::Residual& x, const ops::Ragged& spans, const Sequences& memory,
              const AttentionWatcher& watch = {}) const;

  /// Of an encoder's output. Decoding computes them once, and `attend` gets only the queries.
  at::Tensor keys_values(const at::Tensor& memory) const { return (*_keys_values)(memory); }
  void step(ops::Residual& x, Attend attend) const;

 private:
  std::shared_ptr<Linear> _queries;
  std::shared_ptr<Linear> _keys_values;
  std::shared_ptr<Linear> _output;
};

}  // namespace zoo::transformer

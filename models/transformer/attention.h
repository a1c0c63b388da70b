#pragma once

#include "models/ops/attention.h"
#include "models/transformer/basic_layers.h"

namespace zoo::transformer {

/// The packed rows of several sequences.
struct Sequences {
  at::Tensor rows;  ///< [elements, ...]
  ops::Ragged spans;
};

/// The keys and values of every hypothesis so far, in the order they were computed.
class KeyValueCache {
 public:
  /// Returns the whole cache, [capacity, 2 * width].
  const at::Tensor& append(const at::Tensor& keys_values);

 private:
  at::Tensor _rows;
  std::int64_t _size = 0;
};

class SelfAttention : public ResidualBlock {
 public:
  SelfAttention(const LayerConfig& layer_config, bool is_causal);

  /// `distance_bias` comes from DistanceBias, if the stack has one.
  at::Tensor operator()(const at::Tensor& x, const ops::Ragged& spans,
                        const at::Tensor& distance_bias = {}) const;

  /// One element per hypothesis. `history` [hypotheses, steps] lists each one's rows in the cache, with those
  /// that this step adds.
  at::Tensor step(const at::Tensor& x, KeyValueCache& cache, const at::Tensor& history,
                  const at::Tensor& distance_bias) const;

 private:
  ops::AttentionOptions options_for(const at::Tensor& projected, const at::Tensor& distance_bias) const;
  at::Tensor finish(const at::Tensor& x, const ops::AttentionOutput& attended) const;

  bool _is_causal;
  std::shared_ptr<Linear> _projection;  // Queries, keys and values in one product.
  std::shared_ptr<Linear> _output;
  at::Tensor _distance_keys;  // [2 * max_distance + 1, head size], as the values.
  at::Tensor _distance_values;
};

class CrossAttention : public ResidualBlock {
 public:
  explicit CrossAttention(const LayerConfig& layer_config);

  at::Tensor operator()(const Sequences& x, const Sequences& memory) const;

  /// The keys and values of the encoder's output, which decoding computes once.
  ops::PackedMemory pack(const Sequences& memory) const;

  /// Span i of `x` attends to sequence `sequences[i]`. Unless `weights` is null, it receives the mean over
  /// the heads: [queries, longest memory].
  at::Tensor step(const Sequences& x, const ops::PackedMemory& memory,
                  const std::vector<std::int64_t>& sequences, at::Tensor* weights) const;

 private:
  std::shared_ptr<Linear> _queries;
  std::shared_ptr<Linear> _keys_values;
  std::shared_ptr<Linear> _output;
};

}  // namespace zoo::transformer

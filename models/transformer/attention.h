#pragma once

#include <functional>

#include "models/ops/packed_memory.h"
#include "models/transformer/basic_layers.h"

namespace zoo::transformer {

/// The packed rows of several sequences.
struct Sequences {
  at::Tensor rows;  ///< [elements, ...]
  ops::Ragged spans;
};

/// Where a step of decoding finds its hypotheses' pasts among the rows of a cache.
struct CacheRows {
  std::int64_t capacity = 0;
  at::Tensor added;    ///< [hypotheses]: for the keys and values of this step.
  at::Tensor history;  ///< [hypotheses, longest], ending with `added`. See ops::cached_attention.
};

class SelfAttention : public ResidualBlock {
 public:
  SelfAttention(const LayerConfig& layer_config, bool is_causal);

  /// `distance_bias` comes from DistanceBias, if the stack has one.
  at::Tensor operator()(const at::Tensor& x, const ops::Ragged& spans,
                        const at::Tensor& distance_bias = {}) const;

  /// One element per hypothesis. `cache`, as in key_cache.h, starts undefined and grows as needed.
  at::Tensor step(const at::Tensor& x, at::Tensor& cache, const CacheRows& rows,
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

/// Is shown an attention's scaled queries and its keys, each [heads, elements, head size].
using AttentionWatcher = std::function<void(const at::Tensor& queries, const at::Tensor& keys)>;

class CrossAttention : public ResidualBlock {
 public:
  explicit CrossAttention(const LayerConfig& layer_config);

  at::Tensor operator()(const Sequences& x, const Sequences& memory,
                        const AttentionWatcher& watch = {}) const;

  ops::PackedMemory empty_memory() const { return ops::PackedMemory(config.heads); }
  /// Adds the keys and values of an encoder's output, which decoding computes once, as `first` and on.
  void pack(const Sequences& memory, std::int64_t first, ops::PackedMemory& packed) const;

  /// Span i of `x` attends to sequence `sequences[i]`. Unless `weights` is null, it receives the mean over
  /// the heads: [queries, longest memory].
  at::Tensor step(const Sequences& x, ops::PackedMemory& memory, const std::vector<std::int64_t>& sequences,
                  at::Tensor* weights) const;

 private:
  std::shared_ptr<Linear> _queries;
  std::shared_ptr<Linear> _keys_values;
  std::shared_ptr<Linear> _output;
};

}  // namespace zoo::transformer

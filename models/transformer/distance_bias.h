#pragma once

#include "models/ops/constant.h"
#include "models/transformer/basic_layers.h"

namespace zoo::transformer {

/// See Positions::Buckets. One serves every layer of a stack. Half of the buckets hold a single distance, and
/// the others grow logarithmically. Unless it is causal, each direction has half of them.
class DistanceBias : public Layer {
 public:
  DistanceBias(const LayerConfig& config, bool is_causal);

  /// [heads, 2 * max_distance + 1]
  at::Tensor table() const;

  /// From that table, the distance scores of ops::AttentionOptions, for sequences of at most `longest`.
  static at::Tensor scores(const at::Tensor& table, std::int64_t queries, std::int64_t longest);

 private:
  at::Tensor _weight;      // [buckets, heads]
  ops::Constant _buckets;  // By distance.
};

}  // namespace zoo::transformer

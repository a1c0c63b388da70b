#pragma once

#include "models/ops/projected_loss.h"
#include "models/transformer/attention.h"
#include "models/transformer/distance_bias.h"
#include "models/transformer/embedding.h"
#include "zoo/graphs.h"

namespace zoo::transformer {

struct DecoderLayer : Layer {
  explicit DecoderLayer(const LayerConfig& config);

  std::shared_ptr<SelfAttention> attention;
  std::shared_ptr<CrossAttention> cross_attention;
  std::shared_ptr<FeedForward> feed_forward;
};

/// Predicts each next token from those before it and from an encoder's output, the memory.
class Decoder : public Layer {
 public:
  /// The caller registers `embedding`, since an encoder may share it.
  Decoder(const LayerConfig& config, std::int64_t layers, std::shared_ptr<Embedding> embedding,
          bool ties_output);

  /// The last states, [elements, width], for token ids [elements]. `watch` sees each layer's cross-attention.
  at::Tensor operator()(const Sequences& tokens, const Sequences& memory,
                        const AttentionWatcher& watch = {}) const;
  at::Tensor logits(const at::Tensor& last_states) const {
    return (*_output)(last_states, {.gives_scores = true});
  }

  /// `targets` holds the token that follows each of `tokens`.
  ops::SequenceLoss loss(const Sequences& tokens, const at::Tensor& targets, const Sequences& memory,
                         double smoothing) const;

  // The rest is for decoding.
  const LayerConfig& config() const { return _config; }
  const Embedding& embedding() const { return *_embedding; }
  const std::vector<std::shared_ptr<DecoderLayer>>& layers() const { return _layers; }
  /// See DistanceBias. Undefined if there is none.
  at::Tensor distance_table() const { return _distance_bias ? _distance_bias->table() : at::Tensor(); }
  /// From the last layer's sum, for `logits` alone.
  at::Tensor last_states(ops::Residual& x) const {
    return _norm ? _norm->of_sum(x, /*is_for_product=*/true) : x.settle();
  }
  bool is_frozen() const { return _output->is_frozen(); }
  const IdleStates& idle_states() const { return _idle_states; }

 private:
  LayerConfig _config;
  std::shared_ptr<Embedding> _embedding;
  std::vector<std::shared_ptr<DecoderLayer>> _layers;
  std::shared_ptr<LayerNorm> _norm;  // Null after post-norm layers.
  std::shared_ptr<Linear> _output;
  std::shared_ptr<DistanceBias> _distance_bias;  // May be null.
  IdleStates _idle_states;
};

}  // namespace zoo::transformer

#pragma once

#include "models/transformer/attention.h"
#include "models/transformer/distance_bias.h"

namespace zoo::transformer {

class EncoderLayer : public Layer {
 public:
  explicit EncoderLayer(const LayerConfig& config);

  at::Tensor operator()(const at::Tensor& x, const ops::Ragged& spans, const at::Tensor& distance_bias) const;
  void add_to(ops::Residual& x, const ops::Ragged& spans, const at::Tensor& distance_bias) const;

 private:
  std::shared_ptr<SelfAttention> _attention;
  std::shared_ptr<FeedForward> _feed_forward;
};

class Encoder : public Layer {
 public:
  Encoder(const LayerConfig& config, std::int64_t layers);

  /// [elements, width], in and out.
  Sequences operator()(Sequences x) const;

 private:
  std::vector<std::shared_ptr<EncoderLayer>> _layers;
  std::shared_ptr<LayerNorm> _norm;              // Null after post-norm layers.
  std::shared_ptr<DistanceBias> _distance_bias;  // May be null.
};

}  // namespace zoo::transformer

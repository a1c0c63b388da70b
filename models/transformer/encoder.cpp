#include "models/transformer/encoder.h"

#include "zoo/turns.h"

namespace zoo::transformer {

EncoderLayer::EncoderLayer(const LayerConfig& config)
    : _attention(add<SelfAttention>("attention", config, /*is_causal=*/false)),
      _feed_forward(add<FeedForward>("feed_forward", config)) {}

at::Tensor EncoderLayer::operator()(const at::Tensor& x, const ops::Ragged& spans,
                                    const at::Tensor& distance_bias) const {
  ops::Residual sum{x};
  add_to(sum, spans, distance_bias);
  return sum.settle();
}

void EncoderLayer::add_to(ops::Residual& x, const ops::Ragged& spans, const at::Tensor& distance_bias) const {
  _attention->add_to(x, spans, distance_bias);
  _feed_forward->add_to(x);
}

Encoder::Encoder(const LayerConfig& config, std::int64_t layers)
    : _layers(add_stack<EncoderLayer>("layer", layers, config)),
      _norm(config.is_pre_norm ? add<LayerNorm>("norm", config) : nullptr),
      _distance_bias(config.positions == Positions::Buckets
                         ? add<DistanceBias>("distance_bias", config, false)
                         : nullptr) {}

Sequences Encoder::operator()(Sequences x) const {
  const at::Tensor bias =
      _distance_bias ? DistanceBias::scores(_distance_bias->table(), x.rows.size(0), x.spans.longest())
                     : at::Tensor();
  ops::Residual sum{std::move(x.rows)};
  for (const auto& layer : _layers) {
    give_way();
    layer->add_to(sum, x.spans, bias);
  }
  x.rows = _norm ? _norm->of_sum(sum, /*is_for_product=*/false) : sum.settle();
  return x;
}

}  // namespace zoo::transformer

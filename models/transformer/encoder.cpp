#include "models/transformer/encoder.h"

#include "zoo/turns.h"

namespace zoo::transformer {

EncoderLayer::EncoderLayer(const LayerConfig& config)
    : _attention(add<SelfAttention>("attention", config, /*is_causal=*/false)),
      _feed_forward(add<FeedForward>("feed_forward", config)) {}

at::Tensor EncoderLayer::operator()(const at::Tensor& x, const ops::Ragged& spans,
                                    const at::Tensor& distance_bias) const {
  return (*_feed_forward)((*_attention)(x, spans, distance_bias));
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
  for (const auto& layer : _layers) {
    give_way();
    x.rows = (*layer)(x.rows, x.spans, bias);
  }
  if (_norm) x.rows = (*_norm)(x.rows);
  return x;
}

}  // namespace zoo::transformer

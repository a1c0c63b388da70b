#include "models/transformer/encoder.h"

namespace zoo::transformer {

EncoderLayer::EncoderLayer(const LayerConfig& config)
    : _attention(add<SelfAttention>("attention", config, /*is_causal=*/false)),
      _feed_forward(add<FeedForward>("feed_forward", config)) {}

at::Tensor EncoderLayer::operator()(const at::Tensor& x, const ops::Ragged& spans) const {
  return (*_feed_forward)((*_attention)(x, spans));
}

Encoder::Encoder(const LayerConfig& config, std::int64_t layers)
    : _layers(add_stack<EncoderLayer>("layer", layers, config)),
      _norm(config.is_pre_norm ? add<LayerNorm>("norm", config.width) : nullptr) {}

Sequences Encoder::operator()(Sequences x) const {
  for (const auto& layer : _layers) x.rows = (*layer)(x.rows, x.spans);
  if (_norm) x.rows = (*_norm)(x.rows);
  return x;
}

}  // namespace zoo::transformer

#include "models/transformer/decoder.h"

namespace zoo::transformer {

DecoderLayer::DecoderLayer(const LayerConfig& config)
    : attention(add<SelfAttention>("attention", config, /*is_causal=*/true)),
      cross_attention(add<CrossAttention>("cross_attention", config)),
      feed_forward(add<FeedForward>("feed_forward", config)) {}

Decoder::Decoder(const LayerConfig& config, std::int64_t layers, std::shared_ptr<Embedding> embedding,
                 bool ties_output)
    : _embedding(std::move(embedding)),
      _layers(add_stack<DecoderLayer>("layer", layers, config)),
      _norm(config.is_pre_norm ? add<LayerNorm>("norm", config.width) : nullptr),
      _output(ties_output ? add<Linear>("output", _embedding->weight)
                          : add<Linear>("output", config.width, _embedding->weight.size(0))) {}

at::Tensor Decoder::operator()(const Sequences& tokens, const Sequences& memory) const {
  Sequences x{(*_embedding)(tokens.rows, tokens.spans.positions()), tokens.spans};
  for (const auto& layer : _layers) {
    const CrossAttention& cross_attention = *layer->cross_attention;
    x.rows = (*layer->attention)(x.rows, x.spans);
    x.rows = cross_attention(x, {cross_attention.project(memory.rows), memory.spans});
    x.rows = (*layer->feed_forward)(x.rows);
  }
  return close(x.rows);
}

ops::SequenceLoss Decoder::loss(const Sequences& tokens, const at::Tensor& targets, const Sequences& memory,
                                double smoothing) const {
  return ops::projected_loss((*this)(tokens, memory), _output->weight, _output->bias, targets, smoothing);
}

}  // namespace zoo::transformer

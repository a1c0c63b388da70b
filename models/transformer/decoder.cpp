#include "models/transformer/decoder.h"

namespace zoo::transformer {

DecoderLayer::DecoderLayer(const LayerConfig& config)
    : attention(add<SelfAttention>("attention", config, /*is_causal=*/true)),
      cross_attention(add<CrossAttention>("cross_attention", config)),
      feed_forward(add<FeedForward>("feed_forward", config)) {}

Decoder::Decoder(const LayerConfig& config, std::int64_t layers, std::shared_ptr<Embedding> embedding,
                 bool ties_output)
    : _config(config),
      _embedding(std::move(embedding)),
      _layers(add_stack<DecoderLayer>("layer", layers, config)),
      _norm(config.is_pre_norm ? add<LayerNorm>("norm", config) : nullptr),
      _output(ties_output ? add<Linear>("output", _embedding->weight)
                          : add<Linear>("output", config.width, _embedding->weight.size(0))),
      _distance_bias(config.positions == Positions::Buckets ? add<DistanceBias>("distance_bias", config, true)
                                                            : nullptr) {}

at::Tensor Decoder::operator()(const Sequences& tokens, const Sequences& memory,
                               const AttentionWatcher& watch) const {
  ops::Residual x{(*_embedding)(tokens.rows, tokens.spans)};
  const at::Tensor bias = _distance_bias
                              ? DistanceBias::scores(distance_table(), x.sum.size(0), tokens.spans.longest())
                              : at::Tensor();
  for (const auto& layer : _layers) {
    layer->attention->add_to(x, tokens.spans, bias);
    layer->cross_attention->add_to(x, tokens.spans, memory, watch);
    layer->feed_forward->add_to(x);
  }
  return _norm ? _norm->of_sum(x, /*is_for_product=*/false) : x.settle();
}

ops::SequenceLoss Decoder::loss(const Sequences& tokens, const at::Tensor& targets, const Sequences& memory,
                                double smoothing) const {
  return ops::projected_loss((*this)(tokens, memory), _output->merged_weight(), _output->bias, targets,
                             smoothing);
}

}  // namespace zoo::transformer

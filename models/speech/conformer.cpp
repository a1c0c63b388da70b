#include <cmath>

#include "models/ops/depthwise.h"
#include "models/ops/dropout.h"
#include "models/speech/recogniser.h"
#include "models/transformer/sinusoids.h"
#include "zoo/turns.h"

namespace zoo::speech {
namespace {

using transformer::FeedForward;
using transformer::LayerNorm;

/// With a layer norm where the paper has a batch norm, so that an utterance does not depend on its batch.
class ConvolutionBlock : public transformer::ResidualBlock {
 public:
  ConvolutionBlock(const transformer::LayerConfig& layer_config, std::int64_t kernel)
      : ResidualBlock(layer_config),
        _gated(add<Linear>("gated", config.width, 2 * config.width)),
        _taps(register_parameter("taps", at::randn({kernel, config.width}) / std::sqrt(kernel))),
        _inner_norm(add<LayerNorm>("inner_norm", config)),
        _output(add_output("output", config.width)) {}

  void add_to(ops::Residual& x, const ops::Ragged& spans) const {
    const at::Tensor mixed = ops::depthwise_convolution(at::glu((*_gated)(enter(x))), spans, _taps);
    leave(x, *_output, at::silu((*_inner_norm)(mixed)));
  }

 private:
  std::shared_ptr<Linear> _gated;
  at::Tensor _taps;
  std::shared_ptr<LayerNorm> _inner_norm;
  std::shared_ptr<Linear> _output;
};

class ConformerLayer : public transformer::Layer {
 public:
  explicit ConformerLayer(const Config& config)
      : _first_half(config.is_macaron ? add<FeedForward>("first_feed_forward", config.layer) : nullptr),
        _attention(add<transformer::SelfAttention>("attention", config.layer, /*is_causal=*/false)),
        _convolution(add<ConvolutionBlock>("convolution", config.layer, config.kernel)),
        _feed_forward(add<FeedForward>("feed_forward", config.layer)) {}

  at::Tensor operator()(at::Tensor x, const ops::Ragged& spans) const {
    if (_first_half) x = x.lerp((*_first_half)(x), 0.5);
    ops::Residual sum{std::move(x)};
    _attention->add_to(sum, spans);
    _convolution->add_to(sum, spans);
    if (_first_half) return sum.settle().lerp((*_feed_forward)(sum.settle()), 0.5);
    _feed_forward->add_to(sum);
    return sum.settle();
  }

 private:
  std::shared_ptr<FeedForward> _first_half;
  std::shared_ptr<transformer::SelfAttention> _attention;
  std::shared_ptr<ConvolutionBlock> _convolution;
  std::shared_ptr<FeedForward> _feed_forward;
};

class Conformer : public Encoder {
 public:
  explicit Conformer(const Config& config)
      : _config(config.layer),
        _subsampler(add<Subsampler>("subsampler", /*has_batch_norm=*/false)),
        _input(add<Linear>("input", Subsampler::width_after(config.bins), _config.width)),
        _input_norm(add<LayerNorm>("input_norm", _config)),
        _layers(add_stack<ConformerLayer>("layer", config.encoder_layers, config)),
        _norm(add<LayerNorm>("norm", _config)) {}

  Sequences operator()(const Sequences& features) const override {
    Sequences x = (*_subsampler)(features);
    const at::Device device = x.rows.device();
    const at::Tensor places =
        _sinusoids(x.spans.longest(), device).index_select(0, x.spans.positions(device));
    x.rows = ops::dropout((*_input_norm)((*_input)(x.rows)) + places, in_training(_config.dropout));
    for (const auto& layer : _layers) {
      give_way();
      x.rows = (*layer)(x.rows, x.spans);
    }
    return {(*_norm)(x.rows), x.spans};
  }

  std::int64_t width() const override { return _config.width; }

 private:
  transformer::LayerConfig _config;
  transformer::Sinusoids _sinusoids{_config.width};
  std::shared_ptr<Subsampler> _subsampler;
  std::shared_ptr<Linear> _input;
  std::shared_ptr<LayerNorm> _input_norm;
  std::vector<std::shared_ptr<ConformerLayer>> _layers;
  std::shared_ptr<LayerNorm> _norm;
};

}  // namespace

std::shared_ptr<Encoder> make_conformer(const Config& config) {
  return std::make_shared<Conformer>(config);
}

}  // namespace zoo::speech

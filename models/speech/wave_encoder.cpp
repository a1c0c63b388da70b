#include "models/speech/wave_encoder.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/ops/rowwise.h"
#include "zoo/text.h"
#include "zoo/turns.h"

namespace zoo::speech {
namespace {

/// Frames that go through all the convolutions together. The first has 64 rows for each, which should stay in
/// a processor's cache, while a GPU wants few launches.
constexpr std::int64_t frames_per_cpu_block = 48;
constexpr std::int64_t frames_per_gpu_block = 1500;

constexpr double sample_epsilon = 1e-7;
constexpr double channel_epsilon = 1e-5;

/// [rows, channels] to [windows, taps * channels]. A window's rows are neighbours, so this is only a view.
at::Tensor windows_over(const at::Tensor& x, const WaveEncoderConfig::Convolution& convolution) {
  return x.flatten().unfold(0, convolution.taps * x.size(1), convolution.stride * x.size(1));
}

}  // namespace

Framing WaveEncoderConfig::framing() const {
  Framing framing;
  for (const Convolution& convolution : convolutions) {
    framing = {framing.samples_for(convolution.taps), framing.hop * convolution.stride};
  }
  return framing;
}

WaveEncoder::WaveEncoder(const WaveEncoderConfig& config)
    : _config(config),
      _framing(config.framing()),
      _standardises(register_buffer("standardises", at::ones({}))) {
  const auto [channels, taps, stride] = config.convolutions.at(0);
  _first = {register_parameter("convolution0_weight", at::randn({channels, taps}) / std::sqrt(taps)),
            register_parameter("convolution0_bias", at::zeros({channels}))};
  if (!config.has_layer_norms) {
    _channel_gain = register_parameter("channel_gain", at::ones({channels}));
    _channel_shift = register_parameter("channel_shift", at::zeros({channels}));
  }
  for (std::size_t i = 0; i < config.convolutions.size(); ++i) {
    const auto& own = config.convolutions[i];
    if (i > 0) {
      _later.push_back(add<transformer::Linear>(cat("convolution", i),
                                                own.taps * config.convolutions[i - 1].channels, own.channels,
                                                std::numbers::sqrt2));
    }
    if (config.has_layer_norms) {
      _norms.push_back(
          add<transformer::LayerNorm>(cat("norm", i), transformer::LayerConfig{.width = own.channels}));
    }
  }
  for (const at::Tensor& parameter : parameters()) parameter.set_requires_grad(false);
}

/// [samples] to [samples, 1].
at::Tensor WaveEncoder::prepared(const at::Tensor& recording) const {
  const at::Tensor whole =
      at::constant_pad_nd(recording, {0, std::max<std::int64_t>(_framing.window - recording.size(0), 0)});
  const at::Tensor centred = whole.to(at::kDouble) - whole.mean(at::kDouble);
  const at::Tensor standard = centred * (centred.square().mean() + sample_epsilon).rsqrt();
  return at::where(_standardises > 0.5, standard.to(at::kFloat), whole).unsqueeze(1);
}

/// The first filters with the norm over time folded in. Their outputs' moments follow from those of the
/// windows, so the outputs, which are a hundred times the size of the recording, are never all there.
WaveEncoder::Filters WaveEncoder::normalising_filters(const at::Tensor& recording) const {
  at::Tensor windows = windows_over(recording.to(at::kDouble), _config.convolutions[0]);
  const at::Tensor mean = windows.mean(0);
  windows = windows - mean;
  const at::Tensor covariance = windows.t().mm(windows) / windows.size(0);
  const at::Tensor weight = _first.weight.to(at::kDouble);
  const at::Tensor variance = (weight.mm(covariance) * weight).sum(1);
  const at::Tensor scaled = weight * (_channel_gain * (variance + channel_epsilon).rsqrt()).unsqueeze(1);
  return {scaled.to(at::kFloat), (_channel_shift - (scaled * mean).sum(1)).to(at::kFloat)};
}

at::Tensor WaveEncoder::convolve(const at::Tensor& samples, const Filters& first) const {
  constexpr auto gelu = ops::Activation::Gelu;
  const auto finish = [&](const at::Tensor& y, std::size_t layer) {
    return ops::activate(_norms.empty() ? y : (*_norms[layer])(y), gelu);
  };
  at::Tensor x =
      finish(ops::linear(windows_over(samples, _config.convolutions[0]), first.weight, first.bias), 0);
  for (std::size_t layer = 1; layer < _config.convolutions.size(); ++layer) {
    const transformer::Linear& filters = *_later[layer - 1];
    const at::Tensor windows = windows_over(x, _config.convolutions[layer]);
    x = _norms.empty() ? filters(windows, {gelu}) : finish(filters(windows), layer);
  }
  return x;
}

transformer::Sequences WaveEncoder::operator()(const transformer::Sequences& samples) const {
  const at::NoGradGuard no_gradients;
  const std::int64_t block = samples.rows.is_cpu() ? frames_per_cpu_block : frames_per_gpu_block;
  transformer::Sequences result;
  std::vector<at::Tensor> blocks;
  for (const auto [begin, size] : samples.spans) {
    const at::Tensor recording = prepared(samples.rows.narrow(0, begin, size));
    const Filters first = _norms.empty() ? normalising_filters(recording) : _first;
    const std::int64_t frames = _framing.frames_in(recording.size(0));
    for (std::int64_t frame = 0; frame < frames; frame += block) {
      give_way();
      const std::int64_t count = _framing.samples_for(std::min(block, frames - frame));
      blocks.push_back(convolve(recording.narrow(0, frame * _framing.hop, count), first));
    }
    result.spans.append(frames);
  }
  result.rows = at::cat(blocks);
  return result;
}

}  // namespace zoo::speech

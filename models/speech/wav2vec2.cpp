#include "models/speech/wav2vec2.h"

#include <algorithm>
#include <cmath>

#include "models/ops/dropout.h"
#include "models/ops/rowwise.h"
#include "models/speech/grouped_convolution.h"
#include "zoo/device.h"
#include "zoo/turns.h"
#include "zoo/weights.h"

namespace zoo::speech {
namespace {

at::Tensor initial_position_weight(const Wav2Vec2Config& config) {
  const std::int64_t width = config.layer.width;
  const std::vector shape{width, config.position_taps, width / config.position_groups};
  return initial_weight(shape,
                        [&] { return at::randn(shape) * (2 / std::sqrt(config.position_taps * width)); });
}

}  // namespace

Wav2Vec2::Wav2Vec2(const Wav2Vec2Config& config)
    : _config(config),
      _features(add<WaveEncoder>("features", config.features)),
      _feature_norm(add<transformer::LayerNorm>(
          "feature_norm", transformer::LayerConfig{.width = config.features.convolutions.back().channels,
                                                   .norm_epsilon = config.layer.norm_epsilon})),
      _projection(add<transformer::Linear>("feature_projection", config.features.convolutions.back().channels,
                                           config.layer.width)),
      _masked_frame(register_parameter("masked_frame", at::zeros({config.layer.width}))),
      _position_weight(register_parameter("position_weight", initial_position_weight(config))),
      _position_bias(register_parameter("position_bias", at::zeros({config.layer.width}))),
      _norm(add<transformer::LayerNorm>("norm", config.layer)),
      _layers(add_stack<transformer::EncoderLayer>("layer", config.layers, config.layer)) {}

at::Tensor Wav2Vec2::draw_masks(const ops::Ragged& spans) const {
  const double masks_per_frame = _config.masked_share / static_cast<double>(_config.mask_frames);
  at::Tensor is_masked = at::zeros({spans.rows(), 1}, at::kBool);
  for (const auto [begin, size] : spans) {
    // A whole mask could hide most of a short utterance.
    const std::int64_t length = std::min(_config.mask_frames, size / 5);
    const auto count = static_cast<std::int64_t>((masks_per_frame * static_cast<double>(size)) +
                                                 at::rand({}).item<double>());
    const at::Tensor starts = at::randint(size - length + 1, {count}, at::kLong);
    for (std::int64_t mask = 0; mask < count; ++mask) {
      std::fill_n(is_masked.data_ptr<bool>() + begin + starts.const_data_ptr<std::int64_t>()[mask], length,
                  true);
    }
  }
  return is_masked;
}

transformer::Sequences Wav2Vec2::operator()(const transformer::Sequences& samples,
                                            std::vector<at::Tensor>* layers) const {
  auto [x, spans] = (*_features)(samples);
  // What the layers add to stays in float32, whatever the precision of the products.
  x = ops::dropout((*_projection)((*_feature_norm)(x)).to(at::kFloat),
                   in_training(_config.projection_dropout));
  if (in_training(_config.masked_share) > 0) {
    x = at::where(to_device(draw_masks(spans), x.device()), _masked_frame, x);
  }
  x = x +
      ops::activate(grouped_convolution(x, _position_weight, _position_bias, spans), ops::Activation::Gelu);
  x = ops::dropout(_config.layer.is_pre_norm ? x : (*_norm)(x), in_training(_config.layer.dropout));
  for (const auto& layer : _layers) {
    give_way();
    if (layers != nullptr) layers->push_back(x);
    x = (*layer)(x, spans, {});
  }
  if (_config.layer.is_pre_norm) x = (*_norm)(x);
  if (layers != nullptr) layers->push_back(x);
  return {x, spans};
}

}  // namespace zoo::speech

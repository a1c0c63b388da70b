#include "models/transformer/embedding.h"

#include <cmath>

#include "models/ops/dropout.h"
#include "models/ops/fused.h"
#include "models/ops/workspace.h"
#include "zoo/device.h"
#include "zoo/weights.h"

namespace zoo::transformer {

at::Tensor sinusoids(std::int64_t first, std::int64_t count, std::int64_t width) {
  const at::Tensor rates =
      at::pow(10000.0, at::arange(0, width, 2, at::kDouble) / -static_cast<double>(width));
  const at::Tensor angles = at::outer(at::arange(first, first + count, at::kDouble), rates);
  return at::cat({angles.sin(), angles.cos()}, 1).narrow(1, 0, width).to(at::kFloat);
}

Embedding::Embedding(std::int64_t vocabulary, const LayerConfig& config)
    : _config(config), _scale(config.scales_embedding ? std::sqrt(config.width) : 1) {
  const auto draw = [&](std::int64_t rows) {
    return initial_weight({rows, config.width},
                          [&] { return at::randn({rows, config.width}).div_(std::sqrt(config.width)); });
  };
  weight = register_parameter("weight", draw(vocabulary));
  if (config.positions == Positions::Learnt) {
    _places = register_parameter("places", draw(config.max_distance));
  }
}

at::Tensor Embedding::places(std::int64_t count) const {
  if (_config.positions == Positions::Learnt) return _places.slice(0, 0, count);
  return _config.positions == Positions::Sinusoids
             ? to_device(sinusoids(0, count, _config.width), weight.device())
             : at::Tensor();
}

at::Tensor Embedding::operator()(const at::Tensor& tokens, const ops::Ragged& spans) const {
  const at::Tensor x = weight.index_select(0, tokens).mul_(_scale);
  if (const at::Tensor table = places(spans.longest()); table.defined()) {
    x.add_(table.index_select(0, spans.positions(x.device())));
  }
  return ops::dropout(x, in_training(_config.dropout));
}

at::Tensor Embedding::step(std::span<const std::int64_t> tokens, const at::Tensor& place) const {
  if (!ops::is_fused_inference(weight)) {
    const at::Tensor x =
        weight.index_select(
            0, to_device(at::tensor(at::IntArrayRef(tokens.data(), tokens.size())), weight.device())) *
        _scale;
    return place.defined() ? x + place : x;
  }
  at::Tensor x = ops::scratch({std::ssize(tokens), _config.width});
  const float* added = ops::data_or_null(place);
  const auto scale = static_cast<float>(_scale);
  for (float* out = x.data_ptr<float>(); const std::int64_t token : tokens) {
    const float* row = ops::rows_of(weight)[token];
    for (std::int64_t i = 0; i < _config.width; ++i) {
      *out++ = (row[i] * scale) + (added == nullptr ? 0 : added[i]);
    }
  }
  return x;
}

}  // namespace zoo::transformer

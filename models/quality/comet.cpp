#include "models/quality/comet.h"

#include <ATen/ATen.h>

#include <utility>

namespace zoo::quality {
namespace {

at::Tensor normalise_sequences(const at::Tensor& x, const ops::Ragged& spans) {
  const at::Tensor owners = spans.owners(x.device());
  const at::Tensor lengths = spans.bounds(x.device()).diff();
  const auto mean_of = [&](const at::Tensor& values) {
    const at::Tensor sums = x.new_zeros(lengths.sizes()).index_add(0, owners, values.mean(1));
    return (sums / lengths).index_select(0, owners).unsqueeze(1);
  };
  const at::Tensor centred = x - mean_of(x);
  return centred * (mean_of(centred.square()) + 1e-12).rsqrt();
}

}  // namespace

CometHead::CometHead(Config config)
    : _config(std::move(config)), _mix(register_parameter("mix", at::ones({_config.mixed_layers}))) {
  _layers.reserve(_config.sizes.size());
  for (std::int64_t inputs = _config.inputs; const std::int64_t size : _config.sizes) {
    _layers.push_back(add<transformer::Linear>("layer" + std::to_string(_layers.size()),
                                               std::exchange(inputs, size), size));
  }
}

at::Tensor CometHead::mix(const std::vector<at::Tensor>& layers, const ops::Ragged& spans) const {
  at::Tensor sum = at::zeros_like(layers[0], at::kFloat);
  for (std::int64_t i = 0; i < std::ssize(layers); ++i) {
    const at::Tensor layer = layers[i].to(at::kFloat);
    sum.addcmul_(_config.normalises ? normalise_sequences(layer, spans) : layer, _mix[i]);
  }
  return sum;
}

at::Tensor CometHead::operator()(at::Tensor x) const {
  for (std::size_t i = 0; i < _layers.size(); ++i) {
    x = (*_layers[i])(x);
    if (_config.activations.at(i) == "tanh") x = x.tanh();
    if (_config.activations.at(i) == "sigmoid") x = x.sigmoid();
  }
  return x.squeeze(1).to(at::kFloat);
}

}  // namespace zoo::quality

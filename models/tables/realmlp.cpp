#include "models/tables/realmlp.h"

#include <ATen/ATen.h>

#include <cmath>
#include <numbers>

#include "models/ops/dropout.h"
#include "models/ops/linear.h"
#include "zoo/text.h"

namespace zoo::tables {
namespace {

constexpr std::int64_t waves = 16;
constexpr std::int64_t embedding_width = 3;
constexpr double slow = 0.1;
constexpr double fast = 6;
constexpr double spread = 1.5;  // Of the weights: what keeps the variance through a layer with SiLU.

at::Tensor periodic_embedding(const RealMlp::Weights& weights, const at::Tensor& numbers) {
  // With the rows last, every operator runs along them.
  const at::Tensor angles =
      at::addcmul(weights.phases, weights.frequencies, numbers.t().contiguous().unsqueeze(1));
  return at::bmm(weights.mixing, angles.cos()).flatten(0, 1).t();
}

}  // namespace

RealMlp::RealMlp(const Config& config) : _config(config) {
  constexpr double pi = std::numbers::pi;
  const double bound = 1 / std::sqrt(waves) / slow;
  _parameters.frequencies = register_parameter("frequencies", at::randn({config.numbers, waves, 1}));
  _parameters.phases =
      register_parameter("phases", at::empty({config.numbers, waves, 1}).uniform_(-pi / slow, pi / slow));
  _parameters.mixing = register_parameter(
      "mixing", at::empty({config.numbers, embedding_width, waves}).uniform_(-bound, bound));
  std::int64_t inputs = (config.numbers * (1 + embedding_width)) + config.others;
  _parameters.scales = register_parameter("scales", at::full({inputs}, 1 / fast));
  for (std::int64_t index = 0; index <= config.layers; ++index) {
    const bool is_last = index == config.layers;
    const std::int64_t outputs = is_last ? config.outputs : config.width;
    const auto layer = register_module(cat("layer", index), std::make_shared<Module>());
    _parameters.layers.push_back(
        {layer->register_parameter("weight", at::randn({outputs, inputs}) * (is_last ? 0.1 : spread)),
         layer->register_parameter("bias", at::randn({outputs}) * (is_last ? 0 : 0.3 / slow))});
    inputs = outputs;
  }
}

RealMlp::Weights RealMlp::effective_weights() const {
  Weights weights{_parameters.frequencies * (2 * std::numbers::pi * slow), _parameters.phases * slow,
                  _parameters.mixing * slow, _parameters.scales * fast};
  weights.layers.reserve(_parameters.layers.size());
  for (const auto& [weight, bias] : _parameters.layers) {
    weights.layers.push_back({weight / std::sqrt(weight.size(1)), bias * slow});
  }
  return weights;
}

at::Tensor RealMlp::operator()(const at::Tensor& numbers, const at::Tensor& others) const {
  const Weights weights = effective_weights();
  at::Tensor hidden = at::cat({numbers, periodic_embedding(weights, numbers), others}, 1) * weights.scales;
  for (const auto& [weight, bias] : weights.layers) {
    hidden = ops::linear(hidden, weight, bias);
    if (&weight == &weights.layers.back().weight) break;
    hidden = ops::dropout(at::silu(hidden), is_training() ? _config.dropout : 0);
  }
  return hidden;
}

}  // namespace zoo::tables

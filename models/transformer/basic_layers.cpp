#include "models/transformer/basic_layers.h"

#include <algorithm>
#include <cmath>

#include "models/ops/dropout.h"
#include "models/ops/rowwise.h"

namespace zoo::transformer {
namespace {

/// A layer's adapters as one, for all its rows, so that any number of them takes two products.
LowRankAdapter joined_adapter(const AdaptableLayer& layer) {
  std::vector<at::Tensor> downs;
  std::vector<at::Tensor> ups;
  downs.reserve(layer.adapters.size());
  ups.reserve(layer.adapters.size());
  for (const auto& [down, up, first_row, scale] : layer.adapters) {
    const std::int64_t rows_after = layer.weight.size(0) - first_row - up.size(0);
    downs.push_back(down);
    ups.push_back(up.size(0) == layer.weight.size(0)
                      ? up * scale
                      : at::constant_pad_nd(up * scale, {0, 0, first_row, rows_after}));
  }
  if (ups.size() == 1) return {downs[0], ups[0]};
  return {at::cat(downs), at::cat(ups, 1)};
}

}  // namespace

Linear::Linear(std::int64_t inputs, std::int64_t outputs, double gain) {
  const double bound = gain * std::sqrt(6 / static_cast<double>(inputs + outputs));
  weight = register_parameter("weight", initial_weight({outputs, inputs}, [&] {
                                return at::empty({outputs, inputs}).uniform_(-bound, bound);
                              }));
  bias = register_parameter("bias", at::zeros({outputs}));
}

Linear::Linear(at::Tensor shared_weight)
    : bias(register_parameter("bias", at::zeros({shared_weight.size(0)}))) {
  weight = std::move(shared_weight);
}

at::Tensor Linear::operator()(const at::Tensor& x, const ops::Epilogue& epilogue) const {
  if (_packed) return (*_packed)(x, epilogue);
  if (adapters.empty()) return epilogue(ops::linear(x, weight, bias));
  const LowRankAdapter adapter = joined_adapter(*this);
  return epilogue(ops::add_linear(ops::linear(x, weight, bias), ops::linear(x, adapter.down), adapter.up));
}

at::Tensor Linear::merged_weight() const {
  if (adapters.empty()) return weight;
  const LowRankAdapter adapter = joined_adapter(*this);
  return weight + ops::linear(adapter.up, adapter.down.t());
}

std::vector<std::shared_ptr<Linear>> pack_weights(const torch::nn::Module& module) {
  std::vector<std::shared_ptr<Linear>> layers;
  // All are packed before any is used, so that running out of memory leaves no stale copy behind.
  std::vector<ops::PackedLinear> copies;
  for (const auto& child : module.modules(/*include_self=*/false)) {
    auto layer = std::dynamic_pointer_cast<Linear>(child);
    if (!layer || layer->_packed) continue;
    if (wants_int8()) {
      copies.emplace_back(layer->merged_weight(), layer->bias, /*in_int8=*/true);
    } else {
      replace_weight(layer->weight, [&] { copies.emplace_back(layer->merged_weight(), layer->bias); });
    }
    layers.push_back(std::move(layer));
  }
  for (std::size_t i = 0; i < copies.size(); ++i) layers[i]->_packed = std::move(copies[i]);
  return layers;
}

TemporaryPacking::TemporaryPacking(const torch::nn::Module& module) : _layers(pack_weights(module)) {
  for (const auto& layer : _layers) layer->_is_packed_for_now = true;
}

TemporaryPacking::~TemporaryPacking() {
  for (const auto& layer : _layers) {
    layer->_packed.reset();
    layer->_is_packed_for_now = false;
  }
}

LayerNorm::LayerNorm(const LayerConfig& config)
    : _weights{register_parameter("weight", at::ones({config.width})),
               config.is_rms_norm ? at::Tensor() : register_parameter("bias", at::zeros({config.width})),
               config.norm_epsilon} {}

at::Tensor LayerNorm::operator()(const at::Tensor& x) const {
  ops::Residual alone{x};
  return of_sum(alone, /*is_for_product=*/false);
}

ResidualBlock::ResidualBlock(const LayerConfig& layer_config)
    : config(layer_config), _norm(add<LayerNorm>("norm", config)) {}

std::shared_ptr<Linear> ResidualBlock::add_input(const std::string& name, std::int64_t outputs,
                                                 std::vector<std::string> parts, double gain) {
  auto layer = add<Linear>(name, config.width, std::max<std::int64_t>(std::ssize(parts), 1) * outputs, gain);
  layer->parts = std::move(parts);
  layer->is_in_block = true;
  return layer;
}

std::shared_ptr<Linear> ResidualBlock::add_output(const std::string& name, std::int64_t inputs) {
  auto layer = add<Linear>(name, inputs, config.width, config.output_gain);
  layer->is_in_block = true;
  return layer;
}

at::Tensor ResidualBlock::enter(ops::Residual& x) const {
  return config.is_pre_norm ? _norm->of_sum(x, /*is_for_product=*/true) : x.settle();
}

void ResidualBlock::leave(ops::Residual& x, const Linear& output, const at::Tensor& hidden) const {
  if (hidden.is_cpu() && in_training(config.dropout) == 0) {
    x = {output(hidden, {.residual = x.sum})};  // There it is the product that adds.
  } else {
    x = {x.sum, output(hidden), in_training(config.dropout)};
  }
  if (!config.is_pre_norm) x = {_norm->of_sum(x, /*is_for_product=*/false)};
}

FeedForward::FeedForward(const LayerConfig& layer_config)
    : ResidualBlock(layer_config),
      _inner(config.is_gated ? add_input("inner", config.feed_forward, {"gate", "up"})
                             : add_input("inner", config.feed_forward)),
      _outer(add_output("outer", config.feed_forward)) {}

at::Tensor FeedForward::operator()(const at::Tensor& x) const {
  ops::Residual sum{x};
  add_to(sum);
  return sum.settle();
}

void FeedForward::add_to(ops::Residual& x) const {
  const at::Tensor hidden = config.is_gated
                                ? ops::activate((*_inner)(enter(x)), config.activation, /*is_gated=*/true)
                                : (*_inner)(enter(x), {config.activation});
  leave(x, *_outer, ops::dropout(hidden, in_training(config.feed_forward_dropout)));
}

}  // namespace zoo::transformer

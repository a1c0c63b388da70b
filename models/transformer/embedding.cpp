#include "models/transformer/embedding.h"

#include <cmath>

#include "models/ops/dropout.h"
#include "zoo/device.h"

namespace zoo::transformer {

at::Tensor sinusoids(std::int64_t first, std::int64_t count, std::int64_t width) {
  const at::Tensor rates =
      at::pow(10000.0, at::arange(0, width, 2, at::kDouble) / -static_cast<double>(width));
  const at::Tensor angles = at::outer(at::arange(first, first + count, at::kDouble), rates);
  return at::cat({angles.sin(), angles.cos()}, 1).narrow(1, 0, width).to(at::kFloat);
}

Embedding::Embedding(std::int64_t vocabulary, const LayerConfig& config)
    : weight(
          register_parameter("weight", at::randn({vocabulary, config.width}).div_(std::sqrt(config.width)))),
      _config(config) {}

at::Tensor Embedding::operator()(const at::Tensor& tokens, const at::Tensor& positions) const {
  at::Tensor x = weight.index_select(0, tokens).mul_(std::sqrt(_config.width));
  if (_config.max_distance == 0) {
    const auto first = positions.min().item<std::int64_t>();
    const at::Tensor table =
        sinusoids(first, positions.max().item<std::int64_t>() - first + 1, _config.width);
    x.add_(to_device(table, x.device()).index_select(0, to_device(positions - first, x.device())));
  }
  return ops::dropout(x, in_training(_config.dropout));
}

}  // namespace zoo::transformer

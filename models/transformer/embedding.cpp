#include "models/transformer/embedding.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/ops/dropout.h"
#include "models/ops/fused.h"
#include "models/ops/workspace.h"
#include "zoo/device.h"
#include "zoo/weights.h"

namespace zoo::transformer {
namespace {

/// The rates fall from 1 by a factor of 10000 over `span` columns of the `width`.
at::Tensor waves(std::int64_t first, std::int64_t count, std::int64_t width, std::int64_t span) {
  const at::Tensor rates =
      at::pow(10000.0, at::arange(0, width, 2, at::kDouble) / -static_cast<double>(span));
  const at::Tensor angles = at::outer(at::arange(first, first + count, at::kDouble), rates);
  return at::cat({angles.sin(), angles.cos()}, 1).narrow(1, 0, width).to(at::kFloat);
}

at::Tensor initial_rows(std::int64_t rows, std::int64_t width) {
  return initial_weight({rows, width}, [&] { return at::randn({rows, width}).div_(std::sqrt(width)); });
}

double scale_of(const LayerConfig& config) {
  return config.scales_embedding ? std::sqrt(config.width) : 1;
}

}  // namespace

at::Tensor sinusoids(std::int64_t first, std::int64_t count, std::int64_t width) {
  return waves(first, count, width, width);
}

Embedding::Embedding(std::int64_t vocabulary, const LayerConfig& config)
    : _config(config), _scale(scale_of(config)) {
  weight = register_parameter("weight", initial_rows(vocabulary, config.width));
  add_own_parts();
}

Embedding::Embedding(at::Tensor shared_weight, const LayerConfig& config)
    : weight(std::move(shared_weight)), _config(config), _scale(scale_of(config)) {
  add_own_parts();
}

void Embedding::add_own_parts() {
  if (_config.positions == Positions::Learnt) {
    _places = register_parameter("places", initial_rows(_config.max_distance, _config.width));
  }
  if (_config.norms_embedding) _norm = add<LayerNorm>("norm", _config);
}

at::Tensor Embedding::places(std::int64_t count) const {
  const std::int64_t width = _config.width;
  if (_config.positions == Positions::Learnt) return _places.slice(0, 0, count);
  if (_config.positions == Positions::FairseqSinusoids) {
    return to_device(waves(2, count, width, std::max<std::int64_t>(width - 2, 1)), weight.device());
  }
  return _config.positions == Positions::Sinusoids ? to_device(sinusoids(0, count, width), weight.device())
                                                   : at::Tensor();
}

/// Without gradients on the CPU, where the table can stay in its file.
at::Tensor Embedding::look_up(std::span<const std::int64_t> tokens) const {
  at::Tensor x = ops::scratch({std::ssize(tokens), _config.width});
  const ops::kernels::Rows rows = ops::rows_of(x);
  const auto scale = static_cast<float>(_scale);
  for (std::int64_t i = 0; i < std::ssize(tokens); ++i) {
    read_rows(weight, tokens[i], 1, rows[i]);
    for (float& value : std::span(rows[i], _config.width)) value *= scale;
  }
  return x;
}

at::Tensor Embedding::operator()(const at::Tensor& tokens, const ops::Ragged& spans) const {
  const at::Tensor x =
      ops::is_fused_inference(weight) && tokens.scalar_type() == at::kLong && tokens.is_contiguous()
          ? look_up({tokens.const_data_ptr<std::int64_t>(), static_cast<std::size_t>(tokens.numel())})
          : weight.index_select(0, tokens).mul_(_scale);
  if (const at::Tensor table = places(spans.longest()); table.defined()) {
    x.add_(table.index_select(0, spans.positions(x.device())));
  }
  return ops::dropout(normed(x), in_training(_config.dropout));
}

at::Tensor Embedding::step(std::span<const std::int64_t> tokens, std::span<const std::int64_t> positions,
                           const at::Tensor& table) const {
  if (!ops::is_fused_inference(weight)) {
    const auto select = [](const at::Tensor& from, std::span<const std::int64_t> rows) {
      return from.index_select(
          0, to_device(at::tensor(at::IntArrayRef(rows.data(), rows.size())), from.device()));
    };
    const at::Tensor x = select(weight, tokens) * _scale;
    return normed(table.defined() ? x + select(table, positions) : x);
  }
  at::Tensor x = look_up(tokens);
  const ops::kernels::Kernels kernels = ops::kernels::best_kernels();
  for (std::int64_t i = 0; i < std::ssize(positions) && table.defined(); ++i) {
    TORCH_CHECK(positions[i] < table.size(0), "the model knows only ", table.size(0), " positions");
    kernels.add_rows(ops::rows_of(table).view(positions[i]), 1, _config.width, ops::rows_of(x)[i]);
  }
  return normed(x);
}

}  // namespace zoo::transformer

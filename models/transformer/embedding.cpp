#include "models/transformer/embedding.h"

#include <cmath>
#include <utility>

#include "models/ops/dropout.h"
#include "models/ops/fused.h"
#include "models/ops/workspace.h"
#include "zoo/device.h"
#include "zoo/weights.h"

namespace zoo::transformer {
namespace {

at::Tensor initial_rows(std::int64_t rows, std::int64_t width) {
  return initial_weight({rows, width}, [&] { return at::randn({rows, width}).div_(std::sqrt(width)); });
}

double scale_of(const LayerConfig& config) {
  return config.scales_embedding ? std::sqrt(config.width) : 1;
}

}  // namespace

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
  if (_config.positions == Positions::Learnt) return _places.slice(0, 0, count);
  const bool has_waves =
      _config.positions == Positions::Sinusoids || _config.positions == Positions::FairseqSinusoids;
  return has_waves ? _sinusoids(count, weight.device()) : at::Tensor();
}

/// A table that is also an output matrix may be in half precision.
at::Tensor Embedding::look_up(const at::Tensor& tokens) const {
  return weight.index_select(0, tokens).to(at::promote_types(weight.scalar_type(), at::kFloat)).mul_(_scale);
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
          : look_up(tokens);
  if (const at::Tensor table = places(spans.longest()); table.defined()) {
    x.add_(table.index_select(0, spans.positions(x.device())));
  }
  return ops::dropout(normed(x), in_training(_config.dropout));
}

at::Tensor Embedding::step(std::span<const std::int64_t> tokens, std::span<const std::int64_t> positions,
                           const at::Tensor& table) const {
  if (!ops::is_fused_inference(weight)) {
    const auto uploaded = [&](std::span<const std::int64_t> values) {
      return to_device(at::tensor(at::IntArrayRef(values.data(), values.size())), weight.device());
    };
    return step(uploaded(tokens), uploaded(positions), table);
  }
  at::Tensor x = look_up(tokens);
  const ops::kernels::Kernels kernels = ops::kernels::best_kernels();
  for (std::int64_t i = 0; i < std::ssize(positions) && table.defined(); ++i) {
    TORCH_CHECK(positions[i] < table.size(0), "the model knows only ", table.size(0), " positions");
    kernels.add_rows(ops::rows_of(table).view(positions[i]), 1, _config.width, ops::rows_of(x)[i]);
  }
  return normed(x);
}

at::Tensor Embedding::step(const at::Tensor& tokens, const at::Tensor& positions,
                           const at::Tensor& table) const {
  const at::Tensor x = look_up(tokens);
  return normed(table.defined() ? x + table.index_select(0, positions) : x);
}

}  // namespace zoo::transformer

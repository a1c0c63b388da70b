#include "models/ops/quantised.h"

#include "models/ops/fused.h"
#include "models/ops/workspace.h"
#include "zoo/parallel.h"

namespace zoo::ops {
namespace {

constexpr std::int64_t weight_limit = 127;

/// The root of each column's root mean square, and never zero. Evening the columns out fully would cost those
/// whose inputs are large too.
std::vector<float> column_sizes(const at::Tensor& weight) {
  std::vector<float> sizes(weight.size(1));
  const kernels::Rows rows = rows_of(weight);
  for (std::int64_t output = 0, outputs = weight.size(0); output < outputs; ++output) {
    std::ranges::transform(sizes, std::span(rows[output], sizes.size()), sizes.begin(),
                           [](float sum, float value) { return sum + (value * value); });
  }
  for (float& size : sizes) {
    size = std::max(std::pow(size / static_cast<float>(weight.size(0)), 0.25F), 1e-6F);
  }
  return sizes;
}

}  // namespace

QuantisedLinear::QuantisedLinear(const at::Tensor& weight, const at::Tensor& bias)
    : _inputs(weight.size(1)), _outputs(weight.size(0)) {
  const kernels::Kernels kernels = kernels::best_kernels();
  const std::int64_t width = kernels.panel_width;
  const std::int64_t depth = kernels::round_up(_inputs, kernels::row_padding);
  _panels = at::zeros({kernels::round_up(_outputs, width), depth}, at::kChar);
  _scales = at::zeros({_panels.size(0)});
  _bias = at::zeros_like(_scales);
  if (bias.defined()) _bias.narrow(0, 0, _outputs).copy_(bias.detach());

  const at::Tensor plain = weight.detach().contiguous();
  _input_factors = column_sizes(plain);
  std::vector<float> inverses = _input_factors;
  for (float& factor : inverses) factor = 1 / factor;
  parallel_parts(_outputs, part_count(weight.numel(), 1U << 16U),
                 [&](std::size_t, std::int64_t begin, std::int64_t end) {
                   std::vector<std::int16_t> rounded(depth);
                   for (std::int64_t output = begin; output < end; ++output) {
                     _scales.data_ptr<float>()[output] = kernels.quantise(
                         rows_of(plain)[output], inverses.data(), _inputs, weight_limit, rounded.data());
                     std::int8_t* pair = _panels.data_ptr<std::int8_t>() + (output / width * width * depth) +
                                         (2 * (output % width));
                     for (std::int64_t k = 0; k < depth; k += 2, pair += 2 * width) {
                       pair[0] = static_cast<std::int8_t>(rounded[k]);
                       pair[1] = static_cast<std::int8_t>(rounded[k + 1]);
                     }
                   }
                 });
}

at::Tensor QuantisedLinear::operator()(const at::Tensor& x) const {
  TORCH_CHECK(x.size(-1) == _inputs, "linear: ", x.sizes(), " does not fit ", _inputs, " inputs");
  const kernels::Kernels kernels = kernels::best_kernels();
  const at::Tensor plain = x.contiguous();
  const std::int64_t rows = x.numel() / _inputs;
  const std::int64_t depth = _panels.size(1);
  const at::Tensor rounded = scratch({rows, depth}, at::kShort);
  const at::Tensor scales = scratch({rows});
  at::DimVector shape(x.sizes());
  shape.back() = _outputs;
  at::Tensor y = scratch(shape);
  const kernels::QuantisedProduct whole{rows,
                                        _outputs,
                                        depth,
                                        rounded.data_ptr<std::int16_t>(),
                                        scales.data_ptr<float>(),
                                        _panels.data_ptr<std::int8_t>(),
                                        _scales.data_ptr<float>(),
                                        _bias.data_ptr<float>(),
                                        y.data_ptr<float>(),
                                        _outputs};

  // What lies past the inputs in a row meets weights of zero.
  const auto limit =
      static_cast<float>(std::min<std::int64_t>(INT16_MAX, INT32_MAX / (weight_limit * depth)));
  parallel_parts(rows, part_count(x.numel(), 1U << 13U),
                 [&](std::size_t, std::int64_t begin, std::int64_t end) {
                   const float* in = plain.const_data_ptr<float>();
                   auto* out = rounded.data_ptr<std::int16_t>();
                   float* scale = scales.data_ptr<float>();
                   for (std::int64_t row = begin; row < end; ++row) {
                     scale[row] = kernels.quantise(in + (row * _inputs), _input_factors.data(), _inputs,
                                                   limit, out + (row * depth));
                   }
                 });
  const std::int64_t panels = _panels.size(0) / kernels.panel_width;
  const std::size_t parts = std::min<std::size_t>(part_count(rows * _panels.numel(), 1U << 17U), panels);
  parallel_parts(panels, parts, [&](std::size_t, std::int64_t begin, std::int64_t end) {
    const std::int64_t first = begin * kernels.panel_width;
    kernels::QuantisedProduct part = whole;
    part.columns = std::min(end * kernels.panel_width, _outputs) - first;
    part.b += first * depth;
    part.b_scales += first;
    part.bias += first;
    part.c += first;
    kernels.multiply_quantised(part);
  });
  return y;
}

}  // namespace zoo::ops

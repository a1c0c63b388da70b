#include "models/ops/linear.h"

#include <torch/autograd.h>

#include "models/ops/fused.h"
#include "models/ops/workspace.h"
#include "zoo/parallel.h"

namespace zoo::ops {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

/// `x` and `weight` are contiguous.
at::Tensor project(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                   const float* packed) {
  const std::int64_t outputs = weight.size(0);
  const std::int64_t inputs = weight.size(1);
  TORCH_CHECK(x.size(-1) == inputs, "linear: ", x.sizes(), " does not fit the weight ", weight.sizes());
  at::DimVector shape(x.sizes());
  shape.back() = outputs;
  at::Tensor y = scratch(shape);
  multiply({.rows = x.numel() / inputs,
            .columns = outputs,
            .depth = inputs,
            .a = {x.const_data_ptr<float>(), inputs},
            .b = rows_of(weight).view().transposed(),
            .c = y.data_ptr<float>(),
            .c_stride = outputs,
            .bias = data_or_null(bias),
            .packed_b = packed});
  return y;
}

struct FusedLinear : torch::autograd::Function<FusedLinear> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            const std::optional<at::Tensor>& bias) {
    context->save_for_backward({x, weight, bias.value_or(at::Tensor())});
    return project(x, weight, bias.value_or(at::Tensor()), nullptr);
  }

  static variable_list backward(AutogradContext* context, const variable_list& outputs) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor& x = saved[0];
    const at::Tensor& weight = saved[1];
    const at::Tensor y_gradient = outputs[0].contiguous();
    const std::int64_t width = weight.size(0);
    const std::int64_t inputs = weight.size(1);
    const std::int64_t rows = x.numel() / inputs;
    const kernels::MatrixView gradient{y_gradient.const_data_ptr<float>(), width};

    variable_list gradients(3);
    if (context->needs_input_grad(0)) {
      gradients[0] = at::empty_like(x);
      multiply({.rows = rows,
                .columns = inputs,
                .depth = width,
                .a = gradient,
                .b = rows_of(weight).view(),
                .c = gradients[0].data_ptr<float>(),
                .c_stride = inputs});
    }
    if (context->needs_input_grad(1)) {
      gradients[1] = at::empty_like(weight);
      multiply({.rows = width,
                .columns = inputs,
                .depth = rows,
                .a = gradient.transposed(),
                .b = {x.const_data_ptr<float>(), inputs},
                .c = gradients[1].data_ptr<float>(),
                .c_stride = inputs});
    }
    if (saved[2].defined() && context->needs_input_grad(2)) gradients[2] = column_sums(gradient, rows, width);
    return gradients;
  }
};

}  // namespace

at::Tensor linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) {
  if (!is_fused(x)) return at::linear(x, weight, bias);
  if (!at::GradMode::is_enabled()) return project(x.contiguous(), weight.contiguous(), bias, nullptr);
  return FusedLinear::apply(x.contiguous(), weight.contiguous(), if_defined(bias));
}

PackedLinear::PackedLinear(const at::Tensor& weight, const at::Tensor& bias, bool in_int8)
    : _weight(weight.detach().contiguous()), _bias(bias) {
  if (!is_fused(weight)) {
    _weight = _weight.to(product_type(weight));
    return;
  }
  if (in_int8) {
    _quantised.emplace(weight, bias);
    return;
  }
  const kernels::Kernels kernels = kernels::best_kernels();
  const std::int64_t width = kernels.panel_width;
  _packed = at::empty({kernels::round_up(weight.size(0), width), weight.size(1)});
  parallel_parts(_packed.size(0) / width, part_count(weight.numel(), 1U << 16U),
                 [&](std::size_t, std::int64_t begin, std::int64_t end) {
                   kernels.pack(rows_of(_weight).view(begin * width).transposed(), weight.size(1),
                                std::min(end * width, weight.size(0)) - (begin * width),
                                rows_of(_packed)[begin * width]);
                 });
}

at::Tensor PackedLinear::operator()(const at::Tensor& x) const {
  if (_quantised) return (*_quantised)(x);
  if (!_packed.defined()) return at::linear(x, _weight, _bias);
  return project(x.contiguous(), _weight, _bias, _packed.const_data_ptr<float>());
}

}  // namespace zoo::ops

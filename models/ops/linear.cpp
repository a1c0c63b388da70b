#include "models/ops/linear.h"

#include <torch/autograd.h>

#include "models/ops/dropout.h"
#include "models/ops/fused.h"
#include "models/ops/int8_linear.h"
#include "models/ops/rowwise.h"
#include "models/ops/workspace.h"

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

at::Tensor Epilogue::operator()(at::Tensor y) const {
  if (activation) y = activate(y, *activation);
  return dropout(y, /*rate=*/0, residual);
}

PackedLinear::PackedLinear(const at::Tensor& weight, const at::Tensor& bias, bool in_int8)
    : _weight(weight.detach().contiguous()), _bias(bias) {
  if (!is_fused(weight)) {
    _weight = _weight.to(product_type(weight));
    return;
  }
  if (in_int8) {
    _int8 = std::make_shared<Int8Matrix>(quantise_weight(weight.contiguous(), bias));
    return;
  }
  _packed = pack_transposed(_weight);
}

at::Tensor PackedLinear::operator()(const at::Tensor& x, const Epilogue& epilogue) const {
  if (_int8) return int8_linear(x, *_int8, epilogue);
  return epilogue(_packed.defined() ? project(x.contiguous(), _weight, _bias, _packed.const_data_ptr<float>())
                                    : at::linear(x, _weight, _bias));
}

}  // namespace zoo::ops

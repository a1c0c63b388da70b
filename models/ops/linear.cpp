#include "models/ops/linear.h"

#include <ATen/record_function.h>
#include <torch/autograd.h>

#include "models/ops/dropout.h"
#include "models/ops/fused.h"
#include "models/ops/half_linear.h"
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

void add_projection(const at::Tensor& y, const at::Tensor& x, const at::Tensor& weight) {
  multiply({.rows = x.numel() / weight.size(1),
            .columns = weight.size(0),
            .depth = weight.size(1),
            .a = {x.const_data_ptr<float>(), weight.size(1)},
            .b = rows_of(weight).view().transposed(),
            .c = y.data_ptr<float>(),
            .c_stride = weight.size(0),
            .accumulates = true});
}

at::Tensor input_gradient(const at::Tensor& y_gradient, const at::Tensor& weight) {
  at::DimVector shape(y_gradient.sizes());
  shape.back() = weight.size(1);
  at::Tensor gradient = at::empty(shape);
  multiply({.rows = y_gradient.numel() / weight.size(0),
            .columns = weight.size(1),
            .depth = weight.size(0),
            .a = {y_gradient.const_data_ptr<float>(), weight.size(0)},
            .b = rows_of(weight).view(),
            .c = gradient.data_ptr<float>(),
            .c_stride = weight.size(1)});
  return gradient;
}

at::Tensor weight_gradient(const at::Tensor& y_gradient, const at::Tensor& x) {
  const std::int64_t outputs = y_gradient.size(-1);
  const std::int64_t inputs = x.size(-1);
  at::Tensor gradient = at::empty({outputs, inputs});
  multiply({.rows = outputs,
            .columns = inputs,
            .depth = x.numel() / inputs,
            .a = kernels::MatrixView{y_gradient.const_data_ptr<float>(), outputs}.transposed(),
            .b = {x.const_data_ptr<float>(), inputs},
            .c = gradient.data_ptr<float>(),
            .c_stride = inputs});
  return gradient;
}

struct FusedLinear : torch::autograd::Function<FusedLinear> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            const std::optional<at::Tensor>& bias) {
    // A frozen layer lets its input go.
    context->save_for_backward(
        {weight.requires_grad() ? x : at::Tensor(), weight, bias.value_or(at::Tensor())});
    return project(x, weight, bias.value_or(at::Tensor()), nullptr);
  }

  static variable_list backward(AutogradContext* context, const variable_list& outputs) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor y_gradient = outputs[0].contiguous();
    const std::int64_t width = y_gradient.size(-1);
    variable_list gradients(3);
    if (context->needs_input_grad(0)) gradients[0] = input_gradient(y_gradient, saved[1]);
    if (context->needs_input_grad(1)) gradients[1] = weight_gradient(y_gradient, saved[0]);
    if (saved[2].defined() && context->needs_input_grad(2)) {
      gradients[2] =
          column_sums({y_gradient.const_data_ptr<float>(), width}, y_gradient.numel() / width, width);
    }
    return gradients;
  }
};

struct FusedAddLinear : torch::autograd::Function<FusedAddLinear> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& y, const at::Tensor& x,
                            const at::Tensor& weight) {
    context->save_for_backward({x, weight});
    context->mark_dirty({y});
    add_projection(y, x, weight);
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& outputs) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor y_gradient = outputs[0].contiguous();
    return {y_gradient, context->needs_input_grad(1) ? input_gradient(y_gradient, saved[1]) : at::Tensor(),
            context->needs_input_grad(2) ? weight_gradient(y_gradient, saved[0]) : at::Tensor()};
  }
};

}  // namespace

at::Tensor linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) {
  RECORD_USER_SCOPE("linear");
  if (!is_fused(x)) {
    const bool is_half =
        at::GradMode::is_enabled() && weight.scalar_type() == at::kFloat && has_half_product(x);
    return is_half ? half_linear(x, weight, bias) : at::linear(x, weight, bias);
  }
  if (!at::GradMode::is_enabled()) return project(x.contiguous(), weight.contiguous(), bias, nullptr);
  return FusedLinear::apply(x.contiguous(), weight.contiguous(), if_defined(bias));
}

at::Tensor add_linear(const at::Tensor& y, const at::Tensor& x, const at::Tensor& weight) {
  if (!is_fused(x)) return y + at::linear(x, weight);
  TORCH_CHECK(x.size(-1) == weight.size(1) && y.numel() == x.numel() / weight.size(1) * weight.size(0),
              "add_linear: ", y.sizes(), " and ", x.sizes(), " do not fit the weight ", weight.sizes());
  return FusedAddLinear::apply(y.contiguous(), x.contiguous(), weight.contiguous());
}

at::Tensor Epilogue::operator()(at::Tensor y) const {
  if (gives_scores && c10::isReducedFloatingType(y.scalar_type())) y = y.to(at::kFloat);
  if (activation) y = activate(y, *activation);
  return dropout(y, /*rate=*/0, residual);
}

PackedLinear::PackedLinear(const at::Tensor& weight, const at::Tensor& bias, bool in_int8)
    : _weight(weight.detach().contiguous()), _bias(bias) {
  if (!is_fused(weight)) {
    _weight = _weight.to(product_type(weight));
    if (bias.defined()) _rounded_bias = bias.detach().to(_weight.dtype());
    _packed = with_aligned_outputs(_weight);
    return;
  }
  if (in_int8) {
    _int8 = std::make_shared<Int8Matrix>(quantise_weight(weight.contiguous(), bias));
    return;
  }
  _packed = pack_transposed(_weight);
}

at::Tensor PackedLinear::operator()(const at::Tensor& x, const Epilogue& epilogue) const {
  if (_int8) {
    at::Tensor y = int8_linear(x, *_int8, epilogue);
    if (epilogue.gives_scores) refine_highest(y, x, _weight, _bias);
    return y;
  }
  if (is_fused(_weight)) {
    return epilogue(project(x.contiguous(), _weight, _bias, _packed.const_data_ptr<float>()));
  }
  const at::Tensor rounded = x.to(_weight.dtype());
  if (!epilogue.gives_scores || x.dim() != 2 || !has_half_product(rounded)) {
    return epilogue(at::linear(rounded, _weight, _rounded_bias));
  }
  const at::Tensor y = exact_product(rounded, _packed.t()).narrow(1, 0, _weight.size(0));
  return epilogue(_bias.defined() ? y.add_(_bias.detach()) : y);
}

}  // namespace zoo::ops

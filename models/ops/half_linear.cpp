#include "models/ops/half_linear.h"

#include <torch/autograd.h>

#include "models/ops/device_kernels.h"
#include "models/ops/fused.h"
#include "zoo/kernels.h"

namespace zoo::ops {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

struct HalfLinear : torch::autograd::Function<HalfLinear> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            const std::optional<at::Tensor>& bias) {
    const at::Tensor rounded = rounded_weight(weight, x.scalar_type());
    // A frozen layer lets its input go.
    context->save_for_backward({weight.requires_grad() ? x : at::Tensor(), rounded});
    context->saved_data["learns_bias"] = bias && bias->requires_grad();
    return at::linear(x, rounded, bias ? rounded_weight(*bias, x.scalar_type()) : at::Tensor());
  }

  static variable_list backward(AutogradContext* context, const variable_list& outputs) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor& given = outputs[0];
    return {context->needs_input_grad(0) ? given.mm(saved[1]) : at::Tensor(),
            saved[0].defined() ? exact_product(given.t(), saved[0]) : at::Tensor(),
            context->saved_data["learns_bias"].toBool() ? given.sum(0, false, at::kFloat) : at::Tensor()};
  }
};

}  // namespace

bool has_half_product(const at::Tensor& x) {
  return !x.is_cpu() && x.numel() > 0 && c10::isReducedFloatingType(product_type(x)) &&
         serves(DeviceKernel::HalfProduct, x);
}

at::Tensor with_aligned_outputs(const at::Tensor& weight) {
  constexpr std::int64_t alignment = 8;
  if (!weight.defined() || !c10::isReducedFloatingType(weight.scalar_type()) ||
      weight.size(0) % alignment == 0) {
    return weight;
  }
  std::vector<std::int64_t> padding(2 * weight.dim());
  padding.back() = alignment - (weight.size(0) % alignment);
  return at::constant_pad_nd(weight, padding);
}

at::Tensor exact_product(const at::Tensor& a, const at::Tensor& b) {
  const c10::impl::ExcludeDispatchKeyGuard as_they_are(c10::autocast_dispatch_keyset);
  return at::mm(a, b, at::kFloat);
}

at::Tensor half_linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) {
  const at::Tensor rounded = x.to(product_type(x));
  if (x.dim() == 2) return HalfLinear::apply(rounded, weight, if_defined(bias));
  at::DimVector shape(x.sizes());
  shape.back() = weight.size(0);
  return HalfLinear::apply(rounded.reshape({-1, x.size(-1)}), weight, if_defined(bias)).view(shape);
}

}  // namespace zoo::ops

#include "models/ops/add_norm.h"

#include <torch/autograd.h>

#include "models/ops/device_kernels.h"
#include "models/ops/dropout.h"
#include "models/ops/fused.h"
#include "models/ops/rowwise.h"
#include "models/teams/launch.h"

namespace zoo::ops {
namespace {

using teams::floats;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

at::Tensor dense_packs(const at::Tensor& tensor) {
  return tensor.defined() ? teams::in_packs(tensor.contiguous()) : tensor;
}

/// What the forward pass leaves for the backward one.
struct NormTensors {
  at::Tensor sum;
  at::Tensor weight;
  at::Tensor bias;
  at::Tensor moments;
  at::Tensor key;

  /// `result` is in float32, or else in `Number`.
  template <typename Number>
  teams::NormRows<Number> rows(const at::Tensor& result) const {
    const bool is_exact = result.scalar_type() == at::kFloat;
    return {floats(sum),
            floats(weight),
            floats(bias),
            floats(moments),
            is_exact ? nullptr : result.data_ptr<Number>(),
            is_exact ? floats(result) : nullptr,
            sum.size(1)};
  }

  teams::DropoutMask mask(double rate) const { return {teams::integers(key), static_cast<float>(rate)}; }
};

struct NormCall {
  double dropout;
  double epsilon;
  at::ScalarType type;  // Of the change.
  at::ScalarType result_type;
};

struct FusedAddNorm : torch::autograd::Function<FusedAddNorm> {
  /// The norm, and with a change, the sum.
  static variable_list forward(AutogradContext* context, const at::Tensor& x,
                               const std::optional<at::Tensor>& change, const at::Tensor& weight,
                               const std::optional<at::Tensor>& bias, const NormCall& call) {
    const NormTensors tensors{change ? at::empty_like(x) : x, weight, bias.value_or(at::Tensor()),
                              x.new_empty({x.size(0), 2}),
                              call.dropout > 0 ? x.new_empty({1}, at::kLong).random_() : at::Tensor()};
    const at::Tensor y = x.new_empty(x.sizes(), call.result_type);
    teams::with_number(call.type, [&]<typename Number>(Number) {
      teams::launch(x,
                    teams::AddNorm<Number>{tensors.rows<Number>(y), floats(x),
                                           teams::numbers<Number>(change.value_or(at::Tensor())),
                                           tensors.mask(call.dropout), static_cast<float>(call.epsilon)},
                    x.size(0));
    });
    context->save_for_backward({tensors.sum, tensors.weight, tensors.bias, tensors.moments, tensors.key});
    context->saved_data = {{"dropout", call.dropout}, {"type", call.type}};
    context->set_materialize_grads(false);
    return change ? variable_list{y, tensors.sum} : variable_list{y};
  }

  static variable_list backward(AutogradContext* context, const variable_list& outputs) {
    const variable_list saved = context->get_saved_variables();
    const NormTensors tensors{saved[0], saved[1], saved[2], saved[3], saved[4]};
    const at::Tensor& sum = tensors.sum;
    const at::ScalarType type = context->saved_data["type"].toScalarType();
    const bool has_change = outputs.size() > 1;
    const at::Tensor given = outputs[0].defined() ? dense_packs(outputs[0]) : at::zeros_like(sum);
    const at::Tensor given_for_sum = has_change ? dense_packs(outputs[1]) : at::Tensor();

    variable_list gradients{at::empty_like(sum),
                            has_change ? sum.new_empty(sum.sizes(), type) : at::Tensor()};
    gradients.resize(5);
    teams::with_number(type, [&]<typename Number>(Number) {
      using WeightGradient = teams::NormWeightGradient<Number>;
      const teams::NormRows<Number> rows = tensors.rows<Number>(given);
      teams::launch(sum,
                    teams::AddNormBackward<Number>{rows, floats(given_for_sum), floats(gradients[0]),
                                                   teams::numbers<Number>(gradients[1]),
                                                   tensors.mask(context->saved_data["dropout"].toDouble())},
                    sum.size(0));
      if (!tensors.weight.requires_grad() && !(tensors.bias.defined() && tensors.bias.requires_grad())) {
        return;
      }
      const at::Tensor partial =
          sum.new_empty({teams::spans_in(sum.size(0), WeightGradient::span), 2, sum.size(1)});
      teams::launch(sum, WeightGradient{rows, floats(partial), sum.size(0)},
                    partial.size(0) * teams::spans_in(sum.size(1), WeightGradient::strip));
      const at::Tensor sums = partial.sum(0);
      gradients[2] = sums[0];
      if (tensors.bias.defined()) gradients[3] = sums[1];
    });
    return gradients;
  }
};

bool is_fused_on_device(const Residual& x, const NormWeights& norm) {
  return !x.sum.is_cpu() && x.sum.dim() == 2 && x.sum.size(1) % teams::pack_size == 0 &&
         x.sum.scalar_type() == at::kFloat && norm.weight.scalar_type() == at::kFloat &&
         serves(x.dropout > 0 ? DeviceKernel::NormWithDropout : DeviceKernel::Norm, x.sum);
}

}  // namespace

const at::Tensor& Residual::settle() {
  if (change.defined()) *this = {ops::dropout(change, dropout, sum)};
  return sum;
}

at::Tensor add_norm(Residual& x, const NormWeights& norm, bool is_for_product) {
  if (!is_fused_on_device(x, norm)) {
    return norm.bias.defined() ? layer_norm(x.settle(), norm.weight, norm.bias, norm.epsilon)
                               : rms_norm(x.settle(), norm.weight, norm.epsilon);
  }
  const at::ScalarType type = product_type(x.sum);
  const variable_list outputs = FusedAddNorm::apply(
      dense_packs(x.sum), if_defined(dense_packs(x.change.defined() ? x.change.to(type) : x.change)),
      dense_packs(norm.weight), if_defined(dense_packs(norm.bias)),
      NormCall{x.dropout, norm.epsilon, type, is_for_product ? type : at::kFloat});
  if (x.change.defined()) x = {outputs[1]};
  return outputs[0];
}

}  // namespace zoo::ops

#include "models/ops/rowwise.h"

#include "models/ops/fused.h"
#include "models/ops/workspace.h"
#include "zoo/parallel.h"

namespace zoo::ops {
namespace {

template <typename Visit>
void for_each_row(const at::Tensor& x, const Visit& visit) {
  const kernels::Kernels kernels = kernels::best_kernels();
  parallel_parts(x.size(0), part_count(x.numel(), 1U << 13U),
                 [&](std::size_t, std::int64_t begin, std::int64_t end) {
                   for (std::int64_t row = begin; row < end; ++row) visit(kernels, row);
                 });
}

bool has_kernel(const at::Tensor& x) {
  return is_fused_inference(x) && x.dim() == 2 && x.is_contiguous();
}

at::Tensor normalise_rows(const at::Tensor& x, const kernels::Norm& norm) {
  at::Tensor y = scratch(x.sizes());
  for_each_row(x, [&, in = rows_of(x), out = rows_of(y)](const kernels::Kernels& kernels, std::int64_t row) {
    kernels.normalise(norm, in[row], out[row]);
  });
  return y;
}

}  // namespace

at::Tensor layer_norm(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias, double epsilon) {
  TORCH_CHECK(bias.defined(), "layer_norm needs a bias; see rms_norm");
  if (!has_kernel(x)) return at::layer_norm(x, weight.sizes(), weight, bias, epsilon);
  return normalise_rows(x,
                        {x.size(1), data_or_null(weight), data_or_null(bias), static_cast<float>(epsilon)});
}

at::Tensor rms_norm(const at::Tensor& x, const at::Tensor& weight, double epsilon) {
  if (!has_kernel(x)) return at::rms_norm(x.to(weight.scalar_type()), weight.sizes(), weight, epsilon);
  return normalise_rows(x, {x.size(1), data_or_null(weight), nullptr, static_cast<float>(epsilon)});
}

at::Tensor activate(const at::Tensor& x, Activation activation, bool is_gated) {
  if (has_kernel(x)) {
    at::Tensor y = is_gated ? scratch({x.size(0), x.size(1) / 2}) : x;
    for_each_row(x, [=, in = rows_of(x), out = rows_of(y), width = y.size(1)](const kernels::Kernels& kernels,
                                                                              std::int64_t row) {
      kernels.activate(activation, in[row], is_gated ? in[row] + width : nullptr, width, out[row]);
    });
    return y;
  }
  if (is_gated) {
    const std::vector<at::Tensor> halves = x.chunk(2, 1);
    return activate(halves[0].clone(), activation) * halves[1];
  }
  if (activation == Activation::Relu) return x.relu_();
  if (activation == Activation::Swish) return at::silu(x);
  return at::gelu(x, activation == Activation::Gelu ? "none" : "tanh");
}

}  // namespace zoo::ops

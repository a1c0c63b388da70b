#include "models/ops/dropout.h"

#include <torch/autograd.h>

#include "models/ops/fused.h"
#include "models/ops/workspace.h"
#include "zoo/parallel.h"

namespace zoo::ops {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

at::Tensor apply_mask(const at::Tensor& x, const at::Tensor& residual, std::int64_t key, double rate) {
  at::Tensor out = at::empty_like(x);
  const kernels::DropoutMask mask{static_cast<std::uint64_t>(key), static_cast<float>(rate)};
  const float* added = data_or_null(residual);
  parallel_parts(x.numel(), part_count(x.numel(), 1U << 14U),
                 [&](std::size_t, std::int64_t begin, std::int64_t end) {
                   kernels::best_kernels().drop(mask, begin, end - begin, x.const_data_ptr<float>() + begin,
                                                added == nullptr ? nullptr : added + begin,
                                                out.data_ptr<float>() + begin);
                 });
  return out;
}

struct FusedDropout : torch::autograd::Function<FusedDropout> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x,
                            const std::optional<at::Tensor>& residual, double rate) {
    const std::int64_t key = draw_key();
    context->saved_data = {{"key", key}, {"rate", rate}, {"adds", residual.has_value()}};
    return apply_mask(x, residual.value_or(at::Tensor()), key, rate);
  }

  static variable_list backward(AutogradContext* context, const variable_list& outputs) {
    auto& saved = context->saved_data;
    return {apply_mask(outputs[0].contiguous(), {}, saved["key"].toInt(), saved["rate"].toDouble()),
            saved["adds"].toBool() ? outputs[0] : at::Tensor(),
            {}};
  }
};

}  // namespace

at::Tensor dropout(const at::Tensor& x, double rate, const at::Tensor& residual) {
  if (rate > 0 && is_fused(x)) {
    TORCH_CHECK(!residual.defined() || residual.sizes() == x.sizes(),
                "dropout: the residual has another shape");
    return FusedDropout::apply(x.contiguous(),
                               if_defined(residual.defined() ? residual.contiguous() : residual), rate);
  }
  if (residual.defined() && is_fused_inference(x)) {
    at::Tensor sum = scratch(x.sizes());
    return at::add_out(sum, x, residual);
  }
  const at::Tensor dropped = rate > 0 ? at::dropout(x, rate, /*train=*/true) : x;
  return residual.defined() ? dropped + residual : dropped;
}

}  // namespace zoo::ops

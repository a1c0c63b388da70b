#include "models/ops/windows.h"

#include <torch/autograd.h>

namespace zoo::ops {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

/// libtorch's own gradient of `unfold` goes element by element, and takes longer than the convolution.
struct Windows : torch::autograd::Function<Windows> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, std::int64_t size,
                            std::int64_t stride) {
    context->saved_data = {{"shape", x.sizes()}, {"stride", stride}};
    return x.flatten(1).unfold(1, size * x.size(2), stride * x.size(2)).clone(at::MemoryFormat::Contiguous);
  }

  static variable_list backward(AutogradContext* context, const variable_list& outputs) {
    const std::int64_t stride = context->saved_data["stride"].toInt();
    const at::Tensor gradient = outputs[0].new_zeros(context->saved_data["shape"].toIntVector());
    const at::Tensor parts =
        outputs[0].unflatten(2, {outputs[0].size(2) / gradient.size(2), gradient.size(2)});
    for (std::int64_t offset = 0; offset < parts.size(2); ++offset) {
      gradient.slice(1, offset, offset + ((parts.size(1) - 1) * stride) + 1, stride)
          .add_(parts.select(2, offset));
    }
    return {gradient, {}, {}};
  }
};

}  // namespace

at::Tensor windows(const at::Tensor& x, std::int64_t size, std::int64_t stride) {
  return Windows::apply(x, size, stride);
}

}  // namespace zoo::ops

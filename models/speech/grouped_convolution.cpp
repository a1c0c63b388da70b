#include "models/speech/grouped_convolution.h"

#include <torch/autograd.h>

#include <cstdint>
#include <vector>

#include "models/ops/fused.h"
#include "zoo/parallel.h"

namespace zoo::speech {
namespace {

using ops::kernels::MatrixView;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

/// Sequences as one signal, with enough zeros around each that no window reaches another.
struct SpacedSignal {
  SpacedSignal(const at::Tensor& x, const ops::Ragged& sequences, std::int64_t taps)
      : gap(taps / 2),
        places(at::arange(x.size(0), x.options().dtype(at::kLong)) +
               ((sequences.owners(x.device()) + 1) * gap)),
        rows(x.new_zeros({x.size(0) + ((static_cast<std::int64_t>(sequences.size()) + 1) * gap), x.size(1)})
                 .index_copy(0, places, x)) {}

  std::int64_t gap;
  at::Tensor places;  // Of the rows of `x`.
  at::Tensor rows;
};

/// Calls `visit(first channel, span, windows)` for each group and sequence; a group stays on one thread. With
/// the groups apart, a window is contiguous, so `windows` [span's rows, taps * channels] needs no copy.
template <typename Visit>
void for_each_group(const at::Tensor& x, const ops::Ragged& sequences, at::IntArrayRef weight_shape,
                    std::int64_t taps_before, const Visit& visit) {
  const std::int64_t channels = weight_shape[2];
  const SpacedSignal signal(x, sequences, weight_shape[1]);
  const at::Tensor groups = signal.rows.unflatten(1, {-1, channels}).transpose(0, 1).contiguous();
  parallel_parts(
      groups.size(0), part_count(groups.size(0), 1), [&](std::size_t, std::int64_t begin, std::int64_t end) {
        for (std::int64_t group = begin; group < end; ++group) {
          const MatrixView own{groups.const_data_ptr<float>() + (group * groups.stride(0)), channels};
          std::int64_t shift = -taps_before;
          for (const ops::Ragged::Span span : sequences) {
            shift += signal.gap;
            visit(group * channels, span, own.from(span.begin + shift, 0));
          }
        }
      });
}

at::Tensor convolve_by_products(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                                const ops::Ragged& sequences, std::int64_t taps_before) {
  at::Tensor y = at::empty(x.sizes());
  const ops::kernels::Rows out = ops::rows_of(y);
  const MatrixView filters = ops::rows_of(weight).view().transposed();
  for_each_group(x, sequences, weight.sizes(), taps_before,
                 [&](std::int64_t channel, ops::Ragged::Span span, MatrixView windows) {
                   ops::kernels::best_kernels().multiply({.rows = span.size,
                                                          .columns = weight.size(2),
                                                          .depth = weight.stride(0),
                                                          .a = windows,
                                                          .b = filters.from(0, channel),
                                                          .c = out[span.begin] + channel,
                                                          .c_stride = out.stride,
                                                          .bias = bias.const_data_ptr<float>() + channel});
                 });
  return y;
}

struct FusedGroupedConvolution : torch::autograd::Function<FusedGroupedConvolution> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            const at::Tensor& bias, const ops::Ragged& sequences) {
    context->save_for_backward({x, weight});
    context->saved_data["lengths"] = sequences.lengths();
    return convolve_by_products(x, weight, bias, sequences, weight.size(1) / 2);
  }

  static variable_list backward(AutogradContext* context, const variable_list& outputs) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor& x = saved[0];
    const at::Tensor& weight = saved[1];
    const ops::Ragged sequences(context->saved_data["lengths"].toIntVector());
    const at::Tensor y_gradient = outputs[0].contiguous();
    const std::int64_t taps = weight.size(1);
    const std::int64_t channels = weight.size(2);

    variable_list gradients(4);
    if (context->needs_input_grad(0)) {
      const at::Tensor mirrored =
          weight.unflatten(0, {-1, channels}).flip(2).transpose(1, 3).contiguous().view(weight.sizes());
      gradients[0] =
          convolve_by_products(y_gradient, mirrored, at::zeros({x.size(1)}), sequences, (taps - 1) / 2);
    }
    if (context->needs_input_grad(1)) {
      gradients[1] = at::zeros(weight.sizes());
      const ops::kernels::Rows sums = ops::rows_of(gradients[1]);
      const MatrixView given = ops::rows_of(y_gradient).view();
      for_each_group(
          x, sequences, weight.sizes(), taps / 2,
          [&](std::int64_t channel, ops::Ragged::Span span, MatrixView windows) {
            ops::kernels::best_kernels().multiply({.rows = channels,
                                                   .columns = taps * channels,
                                                   .depth = span.size,
                                                   .a = given.from(span.begin, channel).transposed(),
                                                   .b = windows,
                                                   .c = sums[channel],
                                                   .c_stride = sums.stride,
                                                   .accumulates = true});
          });
    }
    if (context->needs_input_grad(2)) gradients[2] = y_gradient.sum(0);
    return gradients;
  }
};

}  // namespace

at::Tensor grouped_convolution(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                               const ops::Ragged& sequences) {
  if (ops::is_fused(x)) return FusedGroupedConvolution::apply(x, weight.contiguous(), bias, sequences);
  const SpacedSignal signal(x, sequences, weight.size(1));
  const at::Tensor y = at::conv1d(signal.rows.t().unsqueeze(0), weight.mT(), bias, /*stride=*/1, "valid",
                                  /*dilation=*/1, x.size(1) / weight.size(2));
  return y.squeeze(0).t().index_select(0, signal.places - signal.gap);
}

}  // namespace zoo::speech

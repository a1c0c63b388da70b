#include "models/ops/depthwise.h"

#include <torch/autograd.h>

#include "models/ops/fused.h"
#include "models/teams/operators.h"
#include "zoo/parallel.h"

namespace zoo::ops {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

/// Calls `visit(part, output row, input row, tap)` for every product of the convolution.
template <typename Visit>
void for_each_tap(const Ragged& sequences, std::int64_t taps, std::size_t parts, const Visit& visit) {
  parallel_parts(sequences.size(), parts, [&](std::size_t part, std::size_t first, std::size_t last) {
    for (std::size_t sequence = first; sequence < last; ++sequence) {
      const auto [begin, size] = sequences[sequence];
      for (std::int64_t at = 0; at < size; ++at) {
        for (std::int64_t from = std::max<std::int64_t>(at - (taps / 2), 0);
             from < std::min(at + (taps / 2) + 1, size); ++from) {
          visit(part, begin + at, begin + from, from - at + (taps / 2));
        }
      }
    }
  });
}

struct FusedDepthwise : torch::autograd::Function<FusedDepthwise> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            const Ragged& sequences) {
    context->save_for_backward({x, weight});
    context->saved_data["lengths"] = sequences.lengths();
    at::Tensor y = at::zeros_like(x);
    const auto add_products = kernels::best_kernels().add_products;
    for_each_tap(sequences, weight.size(0), part_count(sequences.size(), 1),
                 [=, in = rows_of(x), taps = rows_of(weight), out = rows_of(y), width = x.size(1)](
                     std::size_t, auto to, auto from, auto tap) {
                   add_products(in[from], taps[tap], width, out[to]);
                 });
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& outputs) {
    const variable_list saved = context->get_saved_variables();
    const Ragged sequences(context->saved_data["lengths"].toIntVector());
    const std::size_t parts = part_count(sequences.size(), 1);
    const std::int64_t count = saved[1].size(0);
    const std::int64_t width = saved[1].size(1);
    const at::Tensor y_gradient = outputs[0].contiguous();
    const at::Tensor x_gradient = at::zeros_like(saved[0]);
    const at::Tensor partial = at::zeros({static_cast<std::int64_t>(parts) * count, width});
    const auto add_products = kernels::best_kernels().add_products;
    for_each_tap(sequences, count, parts,
                 [=, in = rows_of(saved[0]), taps = rows_of(saved[1]), given = rows_of(y_gradient),
                  for_x = rows_of(x_gradient),
                  for_taps = rows_of(partial)](std::int64_t part, auto to, auto from, auto tap) {
                   add_products(given[to], taps[tap], width, for_x[from]);
                   add_products(given[to], in[from], width, for_taps[(part * count) + tap]);
                 });
    return {x_gradient, partial.view({-1, count, width}).sum(0), {}};
  }
};

}  // namespace

at::Tensor depthwise_convolution(const at::Tensor& x, const Ragged& sequences, const at::Tensor& weight) {
  if (is_fused(x)) return FusedDepthwise::apply(x.contiguous(), weight.contiguous(), sequences);
  if (teams::supports(x)) return teams::depthwise_convolution(x, weight, sequences.owners(x.device()));
  return sequences.unpad(
      at::conv1d(sequences.pad(x).mT(), weight.t().unsqueeze(1), {}, 1, weight.size(0) / 2, 1, x.size(1))
          .mT());
}

}  // namespace zoo::ops

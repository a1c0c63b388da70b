#include "models/teams/operators.h"

#include <ATen/ATen.h>
#include <torch/autograd.h>

#include "models/teams/launch.h"
#include "zoo/kernels.h"

namespace zoo::teams {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

at::Tensor as_floats(const at::Tensor& tensor) {
  return tensor.to(at::kFloat).contiguous();
}

struct SparseSelectFunction : torch::autograd::Function<SparseSelectFunction> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& logits, bool is_entmax) {
    at::Tensor mask = at::empty_like(logits);
    launch(mask, SparseSelect{floats(logits), floats(mask), mask.size(1), is_entmax}, mask.size(0));
    context->save_for_backward({mask});
    context->saved_data["is_entmax"] = is_entmax;
    return mask;
  }

  static variable_list backward(AutogradContext* context, const variable_list& outputs) {
    const at::Tensor mask = context->get_saved_variables()[0];
    const at::Tensor given = outputs[0].contiguous();
    const at::Tensor gradient = at::empty_like(mask);
    launch(mask,
           SparseSelectBackward{floats(mask), floats(given), floats(gradient), mask.size(1),
                                context->saved_data["is_entmax"].toBool()},
           mask.size(0));
    return {gradient, {}};
  }
};

struct GhostNormFunction : torch::autograd::Function<GhostNormFunction> {
  /// `saved` is x, the weight, the bias and the moments.
  static Ghosts ghosts_of(const variable_list& saved, AutogradContext* context) {
    auto& data = context->saved_data;
    return {
        floats(saved[0]),         floats(saved[1]),           floats(saved[2]),
        floats(saved[3]),         saved[0].size(0),           saved[0].size(1),
        saved[3].size(0),         data["ghost_rows"].toInt(), static_cast<float>(data["epsilon"].toDouble()),
        data["is_gated"].toBool()};
  }

  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            const at::Tensor& bias, const GhostOptions& options) {
    const variable_list saved{x, weight, bias, x.new_empty({options.ghosts, 2, x.size(1)})};
    context->save_for_backward(saved);
    context->saved_data = {
        {"ghost_rows", options.ghost_rows}, {"epsilon", options.epsilon}, {"is_gated", options.is_gated}};
    const Ghosts ghosts = ghosts_of(saved, context);
    at::Tensor y = x.new_empty({x.size(0), ghosts.outputs()});
    launch(x, GhostNorm{ghosts, floats(y)}, ghosts.ghosts * ghosts.outputs());
    launch(x,
           GhostStatistics{ghosts, floats(options.running_mean), floats(options.running_variance),
                           integers(options.batches_tracked), options.momentum},
           spans_in(ghosts.channels, GhostStatistics::span));
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& outputs) {
    const variable_list saved = context->get_saved_variables();
    const Ghosts ghosts = ghosts_of(saved, context);
    const at::Tensor given = outputs[0].contiguous();
    const at::Tensor gradient = at::empty_like(saved[0]);
    const at::Tensor partial = at::empty_like(saved[3]);
    launch(given, GhostNormBackward{ghosts, floats(given), floats(gradient), floats(partial)},
           ghosts.ghosts * ghosts.outputs());
    const at::Tensor sums = partial.sum(0);
    return {gradient, sums[0], sums[1], {}};
  }
};

struct CtcFunction : torch::autograd::Function<CtcFunction> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& scores, const at::Tensor& labels,
                            const at::Tensor& frame_bounds, const at::Tensor& state_counts) {
    const at::Tensor reaching = at::empty_like(scores);
    const at::Tensor leaving = at::empty_like(scores);
    const at::Tensor gradient = at::zeros_like(scores);
    const at::Tensor losses = scores.new_empty({labels.size(0)});
    launch(scores,
           CtcAlignment{{},
                        floats(scores),
                        integers(labels),
                        integers(frame_bounds),
                        integers(state_counts),
                        floats(reaching),
                        floats(leaving),
                        floats(gradient),
                        floats(losses),
                        scores.size(1)},
           labels.size(0));
    context->save_for_backward({gradient});
    return losses.sum();
  }

  static variable_list backward(AutogradContext* context, const variable_list& outputs) {
    return {context->get_saved_variables()[0] * outputs[0], {}, {}, {}};
  }
};

struct DepthwiseFunction : torch::autograd::Function<DepthwiseFunction> {
  static Taps taps_of(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& owners) {
    return {floats(x), integers(owners), x.size(0), x.size(1), weight.size(0)};
  }

  static at::Tensor convolve(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& owners,
                             Index direction) {
    at::Tensor y = at::empty_like(x);
    launch(x, Depthwise{taps_of(x, weight, owners), floats(weight), floats(y), direction}, x.size(0));
    return y;
  }

  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            const at::Tensor& owners) {
    context->save_for_backward({x, weight, owners});
    return convolve(x, weight, owners, 1);
  }

  static variable_list backward(AutogradContext* context, const variable_list& outputs) {
    const variable_list saved = context->get_saved_variables();
    const Taps taps = taps_of(saved[0], saved[1], saved[2]);
    const at::Tensor given = outputs[0].contiguous();
    const Index spans = spans_in(taps.rows, DepthwiseWeightGradient::span);
    const at::Tensor partial = given.new_empty({spans, taps.taps, taps.width});
    launch(given, DepthwiseWeightGradient{taps, floats(given), floats(partial)}, spans * taps.taps);
    return {convolve(given, saved[1], saved[2], -1), partial.sum(0), {}};
  }
};

}  // namespace

bool supports(const at::Tensor& tensor) {
  return !tensor.is_cpu() && tensor.scalar_type() != at::kDouble && kernels_of(tensor.device()) != nullptr;
}

at::Tensor sparse_select(const at::Tensor& logits, bool is_entmax) {
  return SparseSelectFunction::apply(as_floats(logits), is_entmax);
}

at::Tensor ghost_norm(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                      const GhostOptions& options) {
  return GhostNormFunction::apply(as_floats(x), weight, bias, options);
}

void cross_entropy(const at::Tensor& logits, const at::Tensor& targets, double smoothing,
                   const at::Tensor& figures) {
  with_number(logits.scalar_type(), [&]<typename Number>(Number) {
    launch(logits,
           CrossEntropy<Number>{{},
                                logits.data_ptr<Number>(),
                                logits.stride(0),
                                integers(targets),
                                floats(figures),
                                logits.size(1),
                                static_cast<float>(smoothing)},
           logits.size(0));
  });
}

at::Tensor ctc_loss(const at::Tensor& scores, const at::Tensor& labels, const at::Tensor& frame_bounds,
                    const at::Tensor& state_counts) {
  return CtcFunction::apply(as_floats(scores), labels.contiguous(), frame_bounds, state_counts);
}

at::Tensor depthwise_convolution(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& owners) {
  return DepthwiseFunction::apply(as_floats(x), as_floats(weight), owners);
}

}  // namespace zoo::teams

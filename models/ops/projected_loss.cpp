#include "models/ops/projected_loss.h"

#include <ATen/record_function.h>
#include <torch/autograd.h>

#include "models/ops/device_kernels.h"
#include "models/ops/fused.h"
#include "models/ops/half_linear.h"
#include "models/teams/operators.h"
#include "zoo/kernels.h"
#include "zoo/parallel.h"

namespace zoo::ops {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

/// Some rows of the loss: what goes in, and where the results go. A gradient is undefined if not wanted.
struct LossChunk {
  at::Tensor x;
  at::Tensor weight;  // On a GPU, these two may have zeros past the last class.
  at::Tensor bias;
  std::int64_t classes;
  at::Tensor targets;
  double smoothing;
  at::Tensor figures;  // [rows, 3]: smoothed, plain, correct
  at::Tensor x_gradient;
  at::Tensor weight_gradient;  // Added to, as the bias's is.
  at::Tensor bias_gradient;
};

void fused_chunk(const LossChunk& chunk) {
  const std::int64_t rows = chunk.x.size(0);
  const std::int64_t width = chunk.x.size(1);
  const std::int64_t classes = chunk.classes;
  // An odd number of cache lines, so that a column does not crowd into a few cache sets.
  const at::Tensor room =
      at::empty({rows, kernels::round_up(classes, kernels::row_padding) | kernels::row_padding});
  const kernels::Rows logits = rows_of(room);
  const kernels::MatrixView x = rows_of(chunk.x).view();
  const kernels::MatrixView weight = rows_of(chunk.weight).view();
  multiply({.rows = rows,
            .columns = classes,
            .depth = width,
            .a = x,
            .b = weight.transposed(),
            .c = logits.data,
            .c_stride = logits.stride,
            .bias = data_or_null(chunk.bias),
            .may_overrun = true});

  const std::int64_t* targets = chunk.targets.const_data_ptr<std::int64_t>();
  const kernels::Rows figures = rows_of(chunk.figures);
  parallel_parts(
      rows, part_count(rows * classes, 1U << 14U), [&](std::size_t, std::int64_t begin, std::int64_t end) {
        const kernels::Kernels kernels = kernels::best_kernels();
        for (std::int64_t row = begin; row < end; ++row) {
          TORCH_CHECK(targets[row] >= 0 && targets[row] < classes, "a target is outside the vocabulary");
          const kernels::TokenLoss loss =
              kernels.cross_entropy(logits[row], classes, targets[row], static_cast<float>(chunk.smoothing));
          std::ranges::copy(std::array{loss.smoothed, loss.plain, loss.is_correct ? 1.0F : 0.0F},
                            figures[row]);
        }
      });

  if (chunk.x_gradient.defined()) {
    multiply({.rows = rows,
              .columns = width,
              .depth = classes,
              .a = logits.view(),
              .b = weight,
              .c = chunk.x_gradient.data_ptr<float>(),
              .c_stride = width});
  }
  if (chunk.weight_gradient.defined()) {
    multiply({.rows = classes,
              .columns = width,
              .depth = rows,
              .a = logits.view().transposed(),
              .b = x,
              .c = chunk.weight_gradient.data_ptr<float>(),
              .c_stride = width,
              .accumulates = true});
  }
  if (chunk.bias_gradient.defined()) chunk.bias_gradient.add_(column_sums(logits.view(), rows, classes));
}

/// As teams::cross_entropy.
void plain_cross_entropy(const at::Tensor& logits, const at::Tensor& targets, double smoothing,
                         const at::Tensor& figures) {
  const at::Tensor log_probabilities = logits.log_softmax(1, figures.scalar_type());
  const at::Tensor counts = targets.ne(no_target).unsqueeze(1);
  const at::Tensor columns = targets.clamp_min(0).unsqueeze(1);
  const at::Tensor plain = -log_probabilities.gather(1, columns);
  const at::Tensor smoothed = ((1 - smoothing) * plain) - (smoothing * log_probabilities.mean(1, true));
  figures.copy_(at::cat({smoothed, plain, log_probabilities.amax(1, true).eq(-plain)}, 1) * counts);
  logits.copy_(log_probabilities.exp_()
                   .sub_(smoothing / static_cast<double>(logits.size(1)))
                   .scatter_add_(1, columns, at::full_like(plain, smoothing - 1))
                   .mul_(counts));
}

void plain_chunk(const LossChunk& chunk) {
  const at::Tensor logits = at::linear(chunk.x, chunk.weight, chunk.bias);
  (serves(DeviceKernel::CrossEntropy, logits) ? teams::cross_entropy : plain_cross_entropy)(
      logits.narrow(1, 0, chunk.classes), chunk.targets, chunk.smoothing, chunk.figures);
  if (chunk.x_gradient.defined()) chunk.x_gradient.copy_(logits.mm(chunk.weight));
  if (chunk.weight_gradient.defined()) {
    const at::Tensor gradient =
        has_half_product(logits) ? exact_product(logits.t(), chunk.x) : logits.t().mm(chunk.x);
    chunk.weight_gradient.add_(gradient.narrow(0, 0, chunk.classes));
  }
  if (chunk.bias_gradient.defined()) chunk.bias_gradient.add_(logits.sum(0).narrow(0, 0, chunk.classes));
}

/// Enough rows to keep the products efficient, and few enough for the logits to stay in a CPU's last cache.
std::int64_t rows_per_chunk(const at::Tensor& x, std::int64_t classes) {
  const std::int64_t logits = std::int64_t{1} << (x.is_cpu() ? 21U : 26U);
  const std::int64_t most = std::max<std::int64_t>(logits / classes, 192);
  const std::int64_t chunks = std::max<std::int64_t>((x.size(0) + most - 1) / most, 1);
  return (x.size(0) + chunks - 1) / chunks;
}

struct ProjectedLoss : torch::autograd::Function<ProjectedLoss> {
  static variable_list forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                               const std::optional<at::Tensor>& bias, const at::Tensor& targets,
                               double smoothing, bool is_learning) {
    const at::TensorOptions exact =
        weight.options().dtype(at::promote_types(weight.scalar_type(), at::kFloat));
    const auto gradient_of = [&](const at::Tensor& input) {
      const bool is_wanted = is_learning && input.defined() && input.requires_grad();
      return is_wanted ? at::zeros_like(input, exact) : at::Tensor();
    };
    const auto shortened = [&](const at::Tensor& input) {
      return input.defined() ? rounded_weight(input, product_type(weight)) : input;
    };
    const at::Tensor offsets = bias.value_or(at::Tensor());
    const variable_list gradients{gradient_of(x), gradient_of(weight), gradient_of(offsets)};
    const variable_list inputs{shortened(x), with_aligned_outputs(shortened(weight)),
                               with_aligned_outputs(shortened(offsets))};
    const at::Tensor figures = at::empty({x.size(0), 3}, exact);
    const std::int64_t step = rows_per_chunk(x, weight.size(0));
    for (std::int64_t first = 0; first < x.size(0); first += step) {
      const auto part = [&](const at::Tensor& all) {
        return all.defined() ? all.slice(0, first, first + step) : all;
      };
      (is_fused(x) ? fused_chunk
                   : plain_chunk)({part(inputs[0]), inputs[1], inputs[2], weight.size(0), part(targets),
                                   smoothing, part(figures), part(gradients[0]), gradients[1], gradients[2]});
    }
    context->save_for_backward(gradients);
    context->mark_non_differentiable({figures});
    return {figures.select(1, 0).sum(), figures};
  }

  static variable_list backward(AutogradContext* context, const variable_list& outputs) {
    variable_list gradients = context->get_saved_variables();
    for (at::Tensor& gradient : gradients) {
      if (gradient.defined()) gradient.mul_(outputs[0]);
    }
    gradients.resize(6);
    return gradients;
  }
};

}  // namespace

SequenceLoss projected_loss(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                            const at::Tensor& targets, double smoothing) {
  RECORD_USER_SCOPE("loss");
  const variable_list outputs =
      ProjectedLoss::apply(x.contiguous(), weight.contiguous(), if_defined(bias), targets.contiguous(),
                           smoothing, at::GradMode::is_enabled());
  return {outputs[0], outputs[1].select(1, 1), outputs[1].select(1, 2)};
}

}  // namespace zoo::ops

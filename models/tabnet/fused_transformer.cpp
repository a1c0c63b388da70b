// A feature transformer outside the encoder's kernels, for the decoder. Its layers are so narrow that the
// number of operators decides their time, so each is a product and one fused pass.

#include <ATen/ATen.h>
#include <torch/autograd.h>

#include <numbers>

#include "models/ops/linear.h"
#include "models/tabnet/encoder.h"
#include "zoo/parallel.h"

namespace zoo::tabnet {
namespace {

constexpr float residual_scale = 1 / std::numbers::sqrt2_v<float>;

/// Calls `visit(ghost, first row, end row)`, on several threads.
template <typename Visit>
void for_each_ghost(const std::vector<std::int64_t>& bounds, const Visit& visit) {
  parallel_parts(bounds.size() - 1, part_count(bounds.size() - 1, 2),
                 [&](std::size_t, std::int64_t begin, std::int64_t end) {
                   for (std::int64_t ghost = begin; ghost < end; ++ghost) {
                     visit(ghost, bounds[ghost], bounds[ghost + 1]);
                   }
                 });
}

/// Ghost batch norm and a GLU, from [rows, 2 * width] to [rows, width].
struct GhostGlu : torch::autograd::Function<GhostGlu> {
  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& x,
                            const at::Tensor& gain, const at::Tensor& bias, const BatchNorm* norm,
                            const Config* config) {
    const std::vector<std::size_t> cuts = ghost_bounds(x.size(0), config->virtual_batch_size);
    const std::vector<std::int64_t> bounds(cuts.begin(), cuts.end());
    const std::int64_t channels = x.size(1);
    const std::int64_t width = channels / 2;
    const at::Tensor standard = at::empty_like(x);
    const at::Tensor moments =
        at::zeros({std::ssize(bounds) - 1, 3, channels});  // Means, unbiased variances, scales.
    at::Tensor values = at::empty({x.size(0), width});
    at::Tensor gates = at::empty_like(values);
    const float* const gains = gain.const_data_ptr<float>();
    const float* const biases = bias.const_data_ptr<float>();
    for_each_ghost(bounds, [&, in = x.const_data_ptr<float>(), out = standard.data_ptr<float>(),
                            value = values.data_ptr<float>(), gate = gates.data_ptr<float>()](
                               std::int64_t ghost, std::int64_t first, std::int64_t end) {
      float* const mean = moments.data_ptr<float>() + (3 * ghost * channels);
      float* const variance = mean + channels;
      float* const scale = variance + channels;
      const auto rows = static_cast<float>(end - first);
      for (std::int64_t at = first * channels; at < end * channels; at += channels) {
        for (std::int64_t i = 0; i < channels; ++i) mean[i] += in[at + i] * (1 / rows);
      }
      for (std::int64_t at = first * channels; at < end * channels; at += channels) {
        for (std::int64_t i = 0; i < channels; ++i) {
          variance[i] += (in[at + i] - mean[i]) * (in[at + i] - mean[i]);
        }
      }
      for (std::int64_t i = 0; i < channels; ++i) {
        scale[i] = 1 / std::sqrt((variance[i] / rows) + norm_epsilon);
        variance[i] /= std::max(rows - 1, 1.0F);
      }
      for (std::int64_t row = first; row < end; ++row) {
        float* const own = out + (row * channels);
        for (std::int64_t i = 0; i < channels; ++i) own[i] = (in[(row * channels) + i] - mean[i]) * scale[i];
        for (std::int64_t i = 0; i < width; ++i) value[(row * width) + i] = (own[i] * gains[i]) + biases[i];
        for (std::int64_t i = 0; i < width; ++i) {
          gate[(row * width) + i] = (own[width + i] * gains[width + i]) + biases[width + i];
        }
      }
    });
    gates.sigmoid_();
    at::Tensor y = values * gates;
    update_running(*norm, moments.const_data_ptr<float>(), 3 * channels, bounds.size() - 1, config->momentum);
    context->save_for_backward({standard, moments, y, gates, gain});
    context->saved_data["bounds"] = bounds;
    return y;
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& given) {
    const torch::autograd::variable_list saved = context->get_saved_variables();
    const std::vector<std::int64_t> bounds = context->saved_data["bounds"].toIntVector();
    const at::Tensor d_y = given[0].contiguous();
    const std::int64_t width = d_y.size(1);
    const std::int64_t channels = 2 * width;
    const at::Tensor d_x = at::empty_like(saved[0]);
    const at::Tensor sums =
        at::zeros({std::ssize(bounds) - 1, 2, channels});  // For the gains, and the biases.
    const auto floats = [&](std::size_t index) { return saved[index].const_data_ptr<float>(); };
    for_each_ghost(bounds, [&, standard = floats(0), y = floats(2), gate = floats(3), gains = floats(4),
                            in = d_y.const_data_ptr<float>(), out = d_x.data_ptr<float>()](
                               std::int64_t ghost, std::int64_t first, std::int64_t end) {
      float* const d_gain = sums.data_ptr<float>() + (2 * ghost * channels);
      float* const d_bias = d_gain + channels;
      const float* const scale = floats(1) + (((3 * ghost) + 2) * channels);
      for (std::int64_t row = first; row < end; ++row) {
        float* const own = out + (row * channels);
        const std::int64_t at = row * width;
        for (std::int64_t i = 0; i < width; ++i) own[i] = in[at + i] * gate[at + i];
        for (std::int64_t i = 0; i < width; ++i) own[width + i] = in[at + i] * y[at + i] * (1 - gate[at + i]);
        for (std::int64_t i = 0; i < channels; ++i) d_gain[i] += own[i] * standard[(row * channels) + i];
        for (std::int64_t i = 0; i < channels; ++i) d_bias[i] += own[i];
      }
      const float per_row = 1 / static_cast<float>(end - first);
      for (std::int64_t at = first * channels; at < end * channels; at += channels) {
        for (std::int64_t i = 0; i < channels; ++i) {
          out[at + i] =
              gains[i] * scale[i] * (out[at + i] - (per_row * (d_bias[i] + (standard[at + i] * d_gain[i]))));
        }
      }
    });
    const at::Tensor totals = sums.sum(0);
    return {d_x, totals[0], totals[1], {}, {}};
  }
};

}  // namespace

at::Tensor transform_fused(const std::vector<LinearBatchNorm>& layers, at::Tensor x, const Config& config) {
  for (const LinearBatchNorm& layer : layers) {
    const at::Tensor gated = GhostGlu::apply(ops::linear(x, layer.weight), layer.norm.weight, layer.norm.bias,
                                             &layer.norm, &config);
    x = &layer == layers.data() ? gated : (x + gated).mul_(residual_scale);
  }
  return x;
}

}  // namespace zoo::tabnet

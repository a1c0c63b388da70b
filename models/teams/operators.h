#pragma once

// The team kernels as libtorch operators, with gradients. They compute in float32. On the CPU they run on one
// thread, for tests: the kernels in models/ops and models/tabnet are faster there.

#include <ATen/core/Tensor.h>

namespace zoo::teams {

/// Whether the tensor is on a device whose back end runs team kernels, and is not float64.
bool supports(const at::Tensor& tensor);

/// Sparsemax or entmax 1.5 of each row of `logits` [rows, width].
at::Tensor sparse_select(const at::Tensor& logits, bool is_entmax);

struct GhostOptions {
  std::int64_t ghosts = 1;
  std::int64_t ghost_rows = 0;  ///< The last ghost takes what is left.
  float momentum = 0;
  float epsilon = 0;
  bool is_gated = false;
  at::Tensor running_mean;
  at::Tensor running_variance;
  at::Tensor batches_tracked;
};

/// Batch norm, in training, within each ghost batch of `x` [rows, channels]; then a GLU if it is gated.
at::Tensor ghost_norm(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                      const GhostOptions& options);

/// Replaces `logits` [rows, classes], of any precision, by the gradient of their label-smoothed
/// loss. `figures` [rows, 3] receives that loss, the plain one, and 1 where the target has the highest logit.
/// All that is zero for a negative target.
void cross_entropy(const at::Tensor& logits, const at::Tensor& targets, double smoothing,
                   const at::Tensor& figures);

/// CTC's summed loss. See CtcAlignment for the arguments.
at::Tensor ctc_loss(const at::Tensor& scores, const at::Tensor& labels, const at::Tensor& frame_bounds,
                    const at::Tensor& state_counts);

/// `x` [rows, width] by `weight` [taps, width], within the sequences that `owners` [rows] numbers.
at::Tensor depthwise_convolution(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& owners);

}  // namespace zoo::teams

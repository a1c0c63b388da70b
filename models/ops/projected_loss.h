#pragma once

#include <ATen/ATen.h>

namespace zoo::ops {

/// On a GPU, a token with this target only fills its batch, and counts for nothing.
inline constexpr std::int64_t no_target = -1;

struct SequenceLoss {
  at::Tensor sum;            ///< Label-smoothed cross-entropy, summed over the tokens.
  at::Tensor token_loss;     ///< [tokens], without smoothing or a gradient.
  at::Tensor token_correct;  ///< [tokens]: 1 where the target has the highest logit.
};

/// The loss of the logits `x` [tokens, width] x `weight` [classes, width]^T + `bias`. They are made a few
/// rows at a time and turned into gradients at once, so the full logits never exist. The bias may be
/// undefined.
SequenceLoss projected_loss(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                            const at::Tensor& targets, double smoothing);

}  // namespace zoo::ops

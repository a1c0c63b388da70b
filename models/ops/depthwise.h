#pragma once

#include "models/ops/ragged.h"

namespace zoo::ops {

/// Convolves each channel of `x` [elements, width] along its sequence with `weight` [taps, width]. The number
/// of taps is odd, and a sequence sees zeros beyond its ends.
at::Tensor depthwise_convolution(const at::Tensor& x, const Ragged& sequences, const at::Tensor& weight);

}  // namespace zoo::ops

#pragma once

#include <ATen/ATen.h>

#include "models/ops/ragged.h"

namespace zoo::speech {

/// Convolves each of the dense sequences in `x` [rows, width], with zeros beyond its ends. `weight` is
/// [width, taps, channels of a group], and its tap `taps / 2` lies on the output's own row.
at::Tensor grouped_convolution(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                               const ops::Ragged& sequences);

}  // namespace zoo::speech

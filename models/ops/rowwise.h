#pragma once

#include <ATen/ATen.h>

#include "models/ops/activation_kind.h"

namespace zoo::ops {

/// Over the last dimension. The bias is required.
at::Tensor layer_norm(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias, double epsilon);
at::Tensor rms_norm(const at::Tensor& x, const at::Tensor& weight, double epsilon);

/// It may overwrite `x` [rows, width]. If it is gated, the activated first half is multiplied by the second.
at::Tensor activate(const at::Tensor& x, Activation activation, bool is_gated = false);

}  // namespace zoo::ops

#pragma once

#include <ATen/ATen.h>

#include "models/ops/activation_kind.h"

namespace zoo::ops {

/// Over the last dimension. Without a bias it does not centre either, which is the RMS norm.
at::Tensor layer_norm(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias, double epsilon);

/// It may overwrite `x` [rows, width]. If it is gated, the activated first half is multiplied by the second.
at::Tensor activate(const at::Tensor& x, Activation activation, bool is_gated = false);

}  // namespace zoo::ops

#pragma once

#include <ATen/ATen.h>

namespace zoo::ops {

/// dropout(x), plus `residual` if that is defined. Pass a rate of 0 outside training.
at::Tensor dropout(const at::Tensor& x, double rate, const at::Tensor& residual = {});

}  // namespace zoo::ops

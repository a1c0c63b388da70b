#pragma once

#include <ATen/ATen.h>

namespace zoo::ops {

/// [batch, length, channels] to [batch, windows, size * channels], which a linear layer turns into a
/// convolution.
at::Tensor windows(const at::Tensor& x, std::int64_t size, std::int64_t stride);

}  // namespace zoo::ops

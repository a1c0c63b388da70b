#pragma once

// Where an operator on a GPU chooses between its own kernel and plain libtorch.

#include <ATen/core/Tensor.h>

#include <cstdint>

namespace zoo::ops {

enum class DeviceKernel : std::uint8_t {
  HalfProduct,
  Norm,
  NormWithDropout,
  RowAttention,
  CrossEntropy,
  BestScores,
  RestrictScores,
};

/// Whether it serves this tensor's device, in the precision of its products. The first to ask waits for the
/// kernel's trial against the plain version, which takes over if they differ.
bool serves(DeviceKernel kernel, const at::Tensor& tensor);

}  // namespace zoo::ops

#pragma once

// What the operators need to hand tensors to team kernels.

#include <ATen/core/Tensor.h>

#include "models/teams/kernels.h"

namespace zoo::teams {

/// On the device of `on`, in a range that a profile shows.
void launch(const at::Tensor& on, const Kernel& kernel, Index tasks);

/// Null if the tensor is undefined.
template <typename Number>
Number* numbers(const at::Tensor& tensor) {
  return tensor.defined() ? tensor.data_ptr<Number>() : nullptr;
}

inline float* floats(const at::Tensor& tensor) {
  return numbers<float>(tensor);
}

inline std::int64_t* integers(const at::Tensor& tensor) {
  return numbers<std::int64_t>(tensor);
}

/// The matrix or vector itself if its rows can be read in packs, or else a copy. It may be undefined.
at::Tensor in_packs(const at::Tensor& rows);

/// Calls `visit` with a number of that type, for it to choose a kernel by.
template <typename Visit>
void with_number(at::ScalarType type, const Visit& visit) {
  if (type == at::kBFloat16) {
    visit(c10::BFloat16());
  } else if (type == at::kHalf) {
    visit(c10::Half());
  } else {
    visit(0.0F);
  }
}

inline Index spans_in(Index count, Index span) {
  return (count + span - 1) / span;
}

}  // namespace zoo::teams

#pragma once

// How zoo's own layers reach the kernels of a device. None of it is part of the promise to plugins.

#include <ATen/core/Tensor.h>

#include <functional>
#include <string_view>
#include <vector>

namespace zoo {

struct BackEndKernels;  // See models/teams/back_end_kernels.h.

/// Null for the CPU, and for a back end that has none.
const BackEndKernels* kernels_of(at::Device device);

/// The type of this session's matrix products.
at::ScalarType precision();

/// A weight in that type, without a gradient. In a pass of training it is a copy that the trainer keeps.
at::Tensor rounded_weight(const at::Tensor& weight, at::ScalarType type);

/// For a fast kernel at its first use. If `agrees` is false, or throws for any reason but memory, the log
/// says that `successor` takes over. What it draws of a GPU's random numbers is drawn again afterwards.
bool passes_trial(std::string_view kernel, std::string_view successor, const std::function<bool()>& agrees);

/// Whether each tensor differs from the expected one by no more than rounding in `type` explains.
bool agree(const std::vector<at::Tensor>& found, const std::vector<at::Tensor>& expected,
           at::ScalarType type);

}  // namespace zoo

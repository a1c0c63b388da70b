#pragma once

#include <ATen/core/Tensor.h>

#include <string_view>

namespace zoo {

/// Where `--device` has put the network, and the tensors of each Batch.
at::Device compute_device();

/// A CPU tensor on `device`. Unlike Tensor::to, it does not wait for the work that a GPU has queued.
at::Tensor to_device(const at::Tensor& tensor, at::Device device = compute_device());

/// The function that the back end of `device` offers under that name, or null.
void* find_kernel(std::string_view name, at::Device device);

}  // namespace zoo

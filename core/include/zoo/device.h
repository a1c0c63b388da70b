#pragma once

#include <ATen/core/Tensor.h>

namespace zoo {

/// Where `--device` has put the network, and the tensors of each Batch.
at::Device compute_device();

/// A CPU tensor on `device`. Unlike Tensor::to, it does not wait for the work that a GPU has queued.
at::Tensor to_device(const at::Tensor& tensor, at::Device device = compute_device());

}  // namespace zoo

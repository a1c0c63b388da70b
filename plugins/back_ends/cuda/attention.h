#pragma once

#include "models/ops/packed_attention.h"

namespace zoo::cuda {

/// A PackedAttention::Kernel: libtorch's flash and memory-efficient kernels, without padding.
at::Tensor attend(const ops::PackedAttention& attention);

}  // namespace zoo::cuda

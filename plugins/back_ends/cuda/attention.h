#pragma once

#include "models/teams/back_end_kernels.h"

namespace zoo::cuda {

/// Those of BackEndKernels: libtorch's flash and memory-efficient kernels, without padding.
bool packs(std::int64_t head_size, at::ScalarType type, double dropout);
at::Tensor attend(const PackedAttention& attention);

}  // namespace zoo::cuda

#pragma once

#include <cuda_runtime_api.h>

#include "models/teams/kernels.h"

namespace zoo::cuda {

/// Queues the tasks on `stream`, of the current device.
cudaError_t launch(const teams::Kernel& kernel, teams::Index tasks, cudaStream_t stream);

}  // namespace zoo::cuda

#pragma once

#include <c10/cuda/CUDAStream.h>

#include <functional>

#include "core/device/device.h"

namespace zoo::cuda {

/// Device::recorder, with CUDA graphs. The default stream cannot be recorded, so it takes `side`.
/// All recorders share that stream's workspace for cuBLAS. Check, with a libtorch after 2.11, that destroying
/// one graph does not free it under the others.
Device::Recorder graph_recorder(c10::cuda::CUDAStream side);

/// Runs `work`, and counts the times that it makes the host wait for the GPU.
int count_waits(const std::function<void()>& work);

}  // namespace zoo::cuda

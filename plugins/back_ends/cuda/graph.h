#pragma once

#include <functional>

namespace zoo::cuda {

/// Device::record, as a CUDA graph.
std::function<void()> record_graph(const std::function<void()>& work);

/// Runs `work`, and counts the times that it makes the host wait for the GPU.
int count_waits(const std::function<void()>& work);

}  // namespace zoo::cuda

#pragma once

#include <atomic>

namespace zoo::testing {

/// How often the host would have waited for a GPU.
extern std::atomic<int> pretend_waits;

/// Gives libtorch the pretend device.
void register_pretend_device();

}  // namespace zoo::testing

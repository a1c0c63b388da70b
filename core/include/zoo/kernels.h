#pragma once

#include <c10/core/Device.h>

#include <string_view>

namespace zoo {

/// The function that the back end of `device` offers under that name, or null. It is for zoo's own layers,
/// and no part of the promise to plugins.
void* find_kernel(std::string_view name, at::Device device);

}  // namespace zoo

#pragma once

#include <optional>

namespace zoo::cuda {

/// The share of the last moment, in percent, in which that GPU ran a kernel. Nothing if the driver does not
/// say.
std::optional<unsigned> busy_percent(int index);

}  // namespace zoo::cuda

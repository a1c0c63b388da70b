#pragma once

#include <vector>

#include "plugins/variant/genome/regions.h"

namespace zoo::variant {

inline constexpr Position window_size = 65'536;

/// Stretches that cover a contig, or its part of the regions unless those are null. They are the same for
/// every sample.
std::vector<Interval> windows_of(const Contig& contig, const Regions* regions);

}  // namespace zoo::variant

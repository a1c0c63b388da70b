#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace zoo::ops {

/// Rounds a size up to one of so many for each doubling, a power of two, so that like sizes share a graph.
inline std::int64_t bucket_of(std::int64_t size, std::int64_t per_doubling) {
  const auto octave = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(size)));
  const std::int64_t step = std::max<std::int64_t>(octave / per_doubling, 1);
  return (size + step - 1) / step * step;
}

}  // namespace zoo::ops

#pragma once

#include <algorithm>
#include <cmath>

#include "plugins/tabular/schema.h"

namespace zoo::tabular {

inline float squeeze_of(const Schema& schema) {
  constexpr float limit = 5;
  return schema.is_imported ? 0 : 1 / (limit * limit);
}

/// Nearly the identity for ordinary values, and never beyond 1 / sqrt(squeeze), so that outliers cannot swamp
/// a batch.
inline float soft_clip(double value, float squeeze) {
  const auto x = static_cast<float>(
      std::min(std::max(value, -1e18), 1e18));  // NOLINT(*-use-std-clamp): this vectorises.
  return x / std::sqrt(1 + (x * x * squeeze));
}

/// The inverse, as far as a float allows.
inline double unclip(double clipped, float squeeze) {
  return clipped / std::sqrt(std::max(1 - (clipped * clipped * squeeze), 1e-7));
}

}  // namespace zoo::tabular

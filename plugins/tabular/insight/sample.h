#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace zoo::tabular {

/// A training row, as the survey keeps it.
struct SampledRow {
  std::vector<double> values;  ///< See encode_with_values.
  std::vector<float> targets;  ///< See RowEncoder::encode_targets.
  std::uint64_t subject = 0;   ///< Copies share it, or else the rows of one `data.group`.
};

struct SampledCell {
  double value;
  std::size_t row;

  bool is_missing() const { return std::isnan(value); }
};

/// These two take a column in the order of its values, with the missing ones last.
inline std::span<const SampledCell> present_cells(std::span<const SampledCell> sorted) {
  return {sorted.begin(), std::ranges::partition_point(sorted, std::not_fn(&SampledCell::is_missing))};
}

/// The runs of equal values.
inline std::vector<std::span<const SampledCell>> levels_of(std::span<const SampledCell> sorted) {
  std::vector<std::span<const SampledCell>> levels;
  while (!sorted.empty()) {
    std::size_t size = sorted[0].is_missing() ? sorted.size() : 1;
    while (size < sorted.size() && sorted[size].value == sorted[0].value) ++size;
    levels.push_back(sorted.first(size));
    sorted = sorted.subspan(size);
  }
  return levels;
}

}  // namespace zoo::tabular

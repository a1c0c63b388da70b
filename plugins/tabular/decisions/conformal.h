#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "plugins/tabular/decisions/error_scale.h"

namespace zoo::tabular {

/// With at least the chance `level`, a new row's error divided by its scale lies between the other two.
struct Reach {
  double level = 0;
  double lower = 0;
  double upper = 0;
};

/// Normalised split conformal prediction, for one target.
struct Intervals {
  ErrorScale scale;
  std::vector<Reach> reaches;  ///< Rising, as far as the rows support them.

  /// Of the lowest level that is at least this one.
  std::optional<Reach> reach_for(double level) const;
};

inline constexpr double highest_interval_level = 0.999;

/// How many held-out rows that level takes.
std::int64_t rows_needed_for(double level);

/// `errors` are truths less predictions. Rows of one of the `groups` never set each other's scale.
Intervals fit_intervals(std::span<const BinnedColumn> columns, std::span<const double> errors,
                        std::span<const std::uint64_t> groups);

}  // namespace zoo::tabular

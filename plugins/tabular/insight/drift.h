#pragma once

#include <memory>
#include <vector>

#include "plugins/tabular/setup.h"
#include "zoo/predictor.h"

namespace zoo::tabular {

/// Some of the rows that were predicted, to compare with training's.
struct DriftSample {
  std::vector<double> values;   ///< [rows, source columns]. See encode_with_values.
  std::vector<double> weights;  ///< How many rows each stands for.
  /// Whether, in the end, all their file was read. One shard of a sorted file is not like the whole.
  std::shared_ptr<const bool> is_whole;
};

/// Fewer rows say nothing of drift.
inline constexpr std::size_t least_rows_for_drift = 50;

/// How many rows the one on this line stands for, or 0 if it is not sampled. Later ones are taken ever more
/// rarely, so that a file of any length is covered at little cost.
double drift_weight(std::int64_t line, std::size_t columns);

/// Passes Estimates on to `plain`, and at the end warns of the columns that have drifted. It refers to
/// `schema`.
std::unique_ptr<ResultWriter> make_drift_watcher(const Schema& schema, std::unique_ptr<ResultWriter> plain);

}  // namespace zoo::tabular

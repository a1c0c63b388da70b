#pragma once

#include <memory>
#include <vector>

#include "plugins/tabular/decisions/conformal.h"
#include "plugins/tabular/decisions/threshold.h"
#include "zoo/family.h"

namespace zoo::tabular {

struct TargetCalibration {
  std::int64_t rows = 0;
  double temperature = 1;
  std::vector<Curve> curves;  ///< Of two classes, with each as the positive one. They follow the temperature.
  Intervals intervals;        ///< Of a regression.
};

/// What held-out rows showed of a finished model: counts and quantiles, and no row.
struct Calibration {
  std::vector<TargetCalibration> targets;
  bool is_of_ensemble = false;  ///< It has no targets then, since no rows were held out of all the members.

  /// As Task::finish gives them.
  Assets to_assets() const;
  /// From a model's assets. Null if they have none.
  static std::shared_ptr<const Calibration> from_assets(const Assets& assets);
};

}  // namespace zoo::tabular

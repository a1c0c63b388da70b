#include "plugins/tabular/decisions/calibration.h"

#include <nlohmann/json.hpp>

#include "zoo/text.h"

namespace zoo::tabular {
namespace {

constexpr const char* calibration_file = "targets.json";

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CurveStep, from, negatives, positives)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Bins, feature, is_categorical, cuts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ScaleTerm, bins, factors)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reach, level, lower, upper)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Intervals, scale, reaches)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TargetCalibration, rows, temperature, curves, intervals)

Assets Calibration::to_assets() const {
  return {{calibration_file, nlohmann::json(targets).dump() + '\n'}};
}

std::shared_ptr<const Calibration> Calibration::from_assets(const Assets& assets) {
  const auto found = assets.find(cat("calibration-", calibration_file));
  if (found == assets.end()) return nullptr;
  return std::make_shared<const Calibration>(
      Calibration{nlohmann::json::parse(found->second).get<std::vector<TargetCalibration>>()});
}

}  // namespace zoo::tabular

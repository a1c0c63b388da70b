#pragma once

#include <memory>
#include <span>
#include <string>

namespace zoo::tabular {

/// One target's training rows, as LightGBM has binned them. `parameters` are its own, as "key=value ...".
class BinnedRows {
 public:
  virtual ~BinnedRows() = default;

  /// Boosts from these scores [outputs, rows], and returns the new trees in LightGBM's text format.
  virtual std::string boost(std::span<const double> scores, const std::string& parameters, int rounds) = 0;
};

/// All that libzoo_lightgbm offers.
struct BoostingLibrary {
  /// `inputs` is [rows, features]. `weights` may be empty.
  std::unique_ptr<BinnedRows> (*bin)(std::span<const float> inputs, std::span<const float> labels,
                                     std::span<const float> weights, const std::string& parameters);
};

}  // namespace zoo::tabular

#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace zoo::tabular {

/// Sorts rows by one of their features, or by their prediction.
struct Bins {
  static constexpr std::int64_t of_prediction = -1;

  std::int64_t feature = of_prediction;
  bool is_categorical = false;
  /// Rising: the edges between bins, or the categories that have a bin. All others share the last.
  std::vector<double> cuts;

  std::size_t count() const { return cuts.size() + 1; }
  std::size_t of(double value) const;
};

struct BinnedColumn {
  /// Into bins that hold about as many of `values` each, or for their commonest categories.
  BinnedColumn(std::int64_t feature, bool is_categorical, std::span<const float> values);

  Bins bins;
  std::vector<std::uint8_t> rows;  ///< Each one's bin.
};

/// One column's part in how far off a prediction tends to be.
struct ScaleTerm {
  Bins bins;
  std::vector<double> factors;  ///< By bin.
};

/// A row's scale is the product of its factors.
using ErrorScale = std::vector<ScaleTerm>;

/// `prediction` is in standard deviations of the target.
double scale_of_row(const ErrorScale& scale, std::span<const float> features, double prediction);

struct FittedScale {
  ErrorScale terms;
  std::vector<double> of_rows;  ///< Also of those that it was not fitted to.
};

/// Picks the few columns that tell the size of these `rows`' errors clearly better than chance.
FittedScale fit_error_scale(std::span<const BinnedColumn> columns, std::span<const double> errors,
                            std::span<const std::uint32_t> rows);

}  // namespace zoo::tabular

#pragma once

#include <span>
#include <vector>

#include "plugins/tabular/insight/sources.h"
#include "plugins/tabular/predictor.h"

namespace zoo::tabular {

/// `base` and the `values` add up to `prediction`.
struct Contributions {
  std::size_t label = 0;  ///< The class whose probability that is.
  double base = 0;
  std::vector<double> values;  ///< By source column.
  double prediction = 0;
};

/// Estimates Shapley values. Each permutation turns a background row into the one to explain, a column at a
/// time, and credits each column with the change that it makes. Every second one is the reverse of the one
/// before, on the same background, which makes the pair exact for interactions of two columns.
class ShapleySampler {
 public:
  /// It refers to the encoding's schema and to `estimate`. `rows_at_once` bounds a call of that.
  ShapleySampler(const RowEncoding& encoding, const RowFunction& estimate, std::size_t target,
                 std::size_t permutations, std::size_t rows_at_once);

  const std::vector<SourceColumn>& sources() const { return _sources; }

  /// From one row's features. All rows meet the same permutations, in batches of their own, so that none
  /// depends on another. Any thread may ask.
  Contributions explain(std::span<const float> row) const;

 private:
  struct Step {
    std::uint32_t permutation;
    std::uint32_t source;
  };

  std::span<const float> background_of(std::size_t permutation) const;
  std::vector<Step> steps_to(std::span<const float> row) const;
  std::vector<double> estimate_steps(std::span<const float> row, std::span<const Step> steps,
                                     std::size_t label) const;
  /// [rows, the target's width], of rows that `fill` writes.
  at::Tensor estimate_rows(std::size_t rows, const std::function<void(float* features)>& fill) const;

  const RowFunction& _estimate;
  const Target& _target;
  std::int64_t _first_output = 0;
  std::size_t _width;
  std::size_t _permutations;
  std::size_t _rows_at_once;
  std::vector<SourceColumn> _sources;
  std::vector<float> _background;             // These three have a row for each pair of permutations.
  std::vector<double> _background_estimates;  // [pairs, the target's width]
  std::vector<std::vector<std::uint32_t>> _orders;
};

}  // namespace zoo::tabular

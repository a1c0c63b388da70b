#pragma once

#include <torch/nn/module.h>

#include <vector>

#include "models/ops/constant.h"

namespace zoo::tables {

/// Piecewise-linear embeddings of numbers (Gorishniy, Rubachev and Babenko, 2022), for any network to start
/// with. Each is a straight line plus a learnt step across every bin, and the steps start at zero.
class PiecewiseLinear : public torch::nn::Module {
 public:
  /// `bins` has each feature's number of bins, or 0 for one that passes unchanged.
  PiecewiseLinear(const std::vector<std::int64_t>& bins, std::int64_t width);

  /// features: [rows, features], with a number as its place among its bins: 2.5 is the middle of the third.
  /// Each such one is replaced, where it stands, by `width` values.
  at::Tensor operator()(const at::Tensor& features) const;

  /// All that it takes to embed a row. The first four are as the members of those names.
  struct Lines {
    at::Tensor binned;
    at::Tensor last_bins;
    at::Tensor first_knots;
    at::Tensor order;
    at::Tensor at_knots;  ///< [embedded * knots, width]
  };

  Lines lines() const;

 private:
  ops::Constant _binned;       // [embedded]: their places among the features.
  ops::Constant _last_bins;    // [embedded]
  ops::Constant _first_knots;  // [embedded]: where each starts among the knots of all.
  ops::Constant _standard;     // [embedded, knots, 1]: each knot's place, scaled to a variance of 1.
  ops::Constant
      _order;          // For each column of the result, its place among the features and then the embeddings.
  at::Tensor _slopes;  // [embedded, 1, width], as the offsets.
  at::Tensor _offsets;
  at::Tensor _steps;  // [embedded, knots, width]
};

}  // namespace zoo::tables

#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "models/ops/constant.h"

namespace zoo::tables {

struct Feature {
  std::int64_t categories = 0;  ///< 0 for a number.
  std::int64_t width = 1;       ///< Of its embedding.
};

/// Replaces each categorical feature's code, in place, by its row of a table. Numbers pass unchanged. It
/// takes a few operators however many features there are, on any device.
class Lookup {
 public:
  Lookup() = default;
  /// tables: one per feature, [categories, width], or undefined for a number.
  explicit Lookup(const std::vector<at::Tensor>& tables);

  /// features: [rows, features]. Float32 on the CPU takes a single pass, unless the features need a gradient.
  at::Tensor operator()(const at::Tensor& features, const std::vector<at::Tensor>& tables) const;
  at::Tensor reference(const at::Tensor& features, const std::vector<at::Tensor>& tables) const;

 private:
  // For each column that is looked up: its feature, its first entry in all the tables, and its table's width.
  ops::Constant _features;
  ops::Constant _starts;
  ops::Constant _strides;
  ops::Constant
      _order;  // For each column of the result, its place among the features and then those columns.
};

}  // namespace zoo::tables

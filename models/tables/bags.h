#pragma once

#include <torch/nn/module.h>

#include <vector>

#include "models/ops/constant.h"

namespace zoo::tables {

/// For each row, the weighted sum of some rows of a table: [entries, width], and [rows, slots] twice, to
/// [rows, width]. Only the table gets a gradient.
at::Tensor sum_of_entries(const at::Tensor& table, const at::Tensor& entries, const at::Tensor& weights);

/// A text as a linear map of its n-grams' tf-idf vector, which has a length of 1.
class NgramBag : public torch::nn::Module {
 public:
  NgramBag(const std::vector<float>& rarities, std::int64_t width);

  /// codes: [rows, slots], each an n-gram's number from 1, or 0.
  at::Tensor operator()(const at::Tensor& codes) const;

 private:
  ops::Constant _rarities;  // Both from the 0 on.
  ops::Constant _gains;
  at::Tensor _table;
};

}  // namespace zoo::tables

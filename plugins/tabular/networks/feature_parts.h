#pragma once

#include "models/ops/constant.h"
#include "plugins/tabular/onnx/value.h"
#include "plugins/tabular/schema.h"

namespace zoo::tabular {

/// Some of each row's features, in the forms that plain networks take.
class FeatureParts {
 public:
  /// It refers to `schema`.
  FeatureParts(const Schema& schema, bool clips_numbers);

  struct Text {
    const Column* column;
    std::int64_t first;
  };

  /// [rows, number_count], centred, scaled and perhaps softly clipped, whether or not the schema has bins.
  at::Tensor numbers(const at::Tensor& features) const;
  /// [rows, flag_count]: which numbers were missing.
  at::Tensor flags(const at::Tensor& features) const;
  /// [rows, category_count]: entries of one table for all the columns, in which each has its unknown one
  /// first.
  at::Tensor categories(const at::Tensor& features) const;

  /// The same in an ONNX graph, where none may be empty.
  onnx::Value numbers(const onnx::Value& features) const;
  onnx::Value flags(const onnx::Value& features) const;
  onnx::Value categories(const onnx::Value& features) const;

  std::int64_t number_count = 0;
  std::int64_t flag_count = 0;
  std::int64_t category_count = 0;
  std::int64_t entry_count = 0;
  std::vector<Text> texts;

 private:
  ops::Constant _numbers;  // These three hold places among the features.
  ops::Constant _flags;
  ops::Constant _categories;
  ops::Constant _first_entries;
  // A number is a piecewise-linear function of its feature.
  ops::Constant _last_bins;
  ops::Constant _first_knots;
  ops::Constant _at_knots;
  ops::Constant _squeezes;  // What the encoder has clipped each by, if that is to be undone, and else 0.
};

}  // namespace zoo::tabular

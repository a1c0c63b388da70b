#pragma once

#include <ATen/core/Tensor.h>

#include <optional>
#include <vector>

#include "plugins/tabular/onnx/operators.h"

namespace zoo::tables {
class Forest;
class PiecewiseLinear;
class RealMlp;
class TabM;
}  // namespace zoo::tables

namespace zoo::tabnet {
class TabNet;
}

namespace zoo::tabular::onnx {

/// Of floats or int64, on any device.
Value constant(Graph& graph, const at::Tensor& tensor);
Value columns_at(const Value& matrix, const at::Tensor& indices);

/// A broken line for each column of `places` [rows, columns], through `at_knots` [knots, width], in which the
/// column has its `first_knots`. Gives [rows, columns * width].
Value interpolate(const Value& places, const at::Tensor& at_knots, const at::Tensor& first_knots,
                  const at::Tensor& last_bins);

// Each of these adds what the module computes in evaluation.

Value trace(const tables::PiecewiseLinear& embedding, const Value& features);
/// With its embeddings. Gives [members, rows, outputs].
Value trace(const tables::TabM& network, const Value& features);
/// This and the rest give [rows, outputs].
Value trace(const tabnet::TabNet& network, const Value& features);
/// `others` are its second argument, in pieces.
Value trace(const tables::RealMlp& network, const std::optional<Value>& numbers,
            const std::vector<Value>& others);
/// The leaves are added to `first_sums`.
Value trace(const tables::Forest& forest, const Value& inputs, const std::vector<double>& first_sums);

}  // namespace zoo::tabular::onnx

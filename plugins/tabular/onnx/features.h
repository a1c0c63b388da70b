#pragma once

#include "plugins/tabular/onnx/value.h"
#include "plugins/tabular/setup.h"

namespace zoo::tabular::onnx {

/// Gives an empty graph an input for each of a file's columns, and returns what RowEncoder makes of them:
/// floats [rows, features]. Throws an InputError for free text.
Value add_features(Graph& graph, const Setup& setup);

}  // namespace zoo::tabular::onnx

#pragma once

#include "plugins/tabular/onnx/value.h"
#include "plugins/tabular/setup.h"

namespace zoo::tabular::onnx {

/// Gives the graph an output for each column that `zoo predict` writes, but for the ids. `estimates` are as
/// TableTask::estimate gives them for `features`.
void add_outputs(const Setup& setup, const Value& features, const Value& estimates);

}  // namespace zoo::tabular::onnx

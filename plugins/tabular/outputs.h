#pragma once

#include "plugins/tabular/setup.h"
#include "zoo/task.h"

namespace zoo::tabular {

/// What metrics need, from a batch of TableDataset and its estimates [rows, outputs]. Of two classes, the
/// positive one is the second here, wherever it stands in the predictions.
NamedTensors metric_outputs(const Setup& setup, const Batch& batch, const at::Tensor& estimates);

/// What the labels in those outputs number.
std::vector<std::string> scored_classes(const Target& target);

}  // namespace zoo::tabular

#pragma once

#include <span>

#include "plugins/tabular/setup.h"
#include "zoo/task.h"

namespace zoo::tabular {

/// Of a contiguous tensor on the CPU.
template <typename Value>
std::span<const Value> values_of(const at::Tensor& tensor) {
  TORCH_CHECK(tensor.is_contiguous() && tensor.is_cpu());
  return {tensor.const_data_ptr<Value>(), static_cast<std::size_t>(tensor.numel())};
}

/// Probabilities [rows, classes] at another temperature.
at::Tensor tempered(const at::Tensor& probabilities, double temperature);

/// What TableTask::estimate gave, with each target's probabilities at its temperature.
at::Tensor calibrated(const Setup& setup, const at::Tensor& estimates);

/// "NAME", or with several targets "NAME/TARGET".
std::string output_name(const char* name, const Schema& schema, const Target& target);

/// The truths in a batch of TableDataset, beside estimates [rows, outputs] as they are. Of two classes, the
/// positive one is the second here, wherever it stands in the predictions.
NamedTensors plain_outputs(const Setup& setup, const Batch& batch, const at::Tensor& estimates);

/// The output `decision` that a threshold makes of two classes' `probabilities` among those outputs.
at::Tensor decision_at(double threshold, const at::Tensor& probabilities);

/// What metrics need, of what `zoo predict` would make of a batch's TableTask::estimate: the plain outputs
/// once it is calibrated, and any `decision`, `lower` and `upper`.
NamedTensors metric_outputs(const Setup& setup, const Batch& batch, const at::Tensor& estimates);

/// What the labels in those outputs number.
std::vector<std::string> scored_classes(const Target& target);

}  // namespace zoo::tabular

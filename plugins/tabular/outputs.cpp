#include "plugins/tabular/outputs.h"

#include <ATen/ATen.h>

#include <cmath>

#include "plugins/tabular/decisions/temperature.h"

namespace zoo::tabular {

at::Tensor tempered(const at::Tensor& probabilities, double temperature) {
  if (temperature == 1) return probabilities;
  return (probabilities.clamp_min(least_probability).log() / temperature).softmax(1);
}

at::Tensor calibrated(const Setup& setup, const at::Tensor& estimates) {
  if (!setup.schema.has_classes()) return estimates;
  std::vector<at::Tensor> parts;
  parts.reserve(setup.schema.targets.size());
  for (std::int64_t first = 0; const Target& target : setup.schema.targets) {
    parts.push_back(
        tempered(estimates.narrow(1, std::exchange(first, first + target.width()), target.width()),
                 setup.decisions.temperature(parts.size())));
  }
  return parts.size() == 1 ? parts[0] : at::cat(parts, 1);
}

std::string output_name(const char* name, const Schema& schema, const Target& target) {
  return schema.targets.size() > 1 ? name + ('/' + target.name) : name;
}

NamedTensors plain_outputs(const Setup& setup, const Batch& batch, const at::Tensor& estimates) {
  NamedTensors named;
  if (setup.group) named = {{"group", batch.on_cpu.at("group")}, {"features", batch.on_cpu.at("exposures")}};
  if (setup.quantile) named["level"] = at::full(estimates.size(0), *setup.quantile, at::kDouble);
  for (std::int64_t index = 0, first = 0; const Target& target : setup.schema.targets) {
    at::Tensor truth = batch.tensors.at("targets").select(1, index++);
    at::Tensor own = estimates.narrow(1, std::exchange(first, first + target.width()), target.width());
    if (target.has_positive_first()) {
      truth = at::where(truth < 2, 1 - truth, truth);
      // A tie must still go to the class that `zoo predict` names.
      own = at::stack({own.select(1, 1) * (1 - 1e-15), own.select(1, 0)}, 1);
    }
    named[output_name(target.has_classes() ? "label" : "target", setup.schema, target)] =
        (truth.to(at::kDouble) * target.scale) + target.centre;
    named[output_name(target.has_classes() ? "probabilities" : "prediction", setup.schema, target)] = own;
  }
  return named;
}

at::Tensor decision_at(double threshold, const at::Tensor& probabilities) {
  // A tie would go to the first. The mean of several models' decisions is the decision on their mean.
  const at::Tensor positive = probabilities.select(1, 1);
  return at::stack({at::full_like(positive, std::nextafter(threshold, -1.0)), positive}, 1);
}

NamedTensors metric_outputs(const Setup& setup, const Batch& batch, const at::Tensor& estimates) {
  const Schema& schema = setup.schema;
  NamedTensors named = plain_outputs(setup, batch, calibrated(setup, estimates));
  at::Tensor bounds;
  if (setup.decisions.has_bounds()) {
    const at::Tensor features = batch.tensors.at("features").cpu().contiguous();
    const at::Tensor values = estimates.cpu().contiguous();
    bounds = at::tensor(setup.decisions.bounds(values_of<float>(features), values_of<double>(values)))
                 .view({values.size(0), -1, 2});
  }
  for (std::int64_t index = 0; index < std::ssize(schema.targets); ++index) {
    const auto name = [&](const char* output) { return output_name(output, schema, schema.targets[index]); };
    if (const std::optional<double> threshold = setup.decisions.threshold(index)) {
      named[name("decision")] = decision_at(*threshold, named.at(name("probabilities")));
    }
    if (!bounds.defined()) continue;
    named[name("lower")] = bounds.select(1, index).select(1, 0);
    named[name("upper")] = bounds.select(1, index).select(1, 1);
  }
  return named;
}

std::vector<std::string> scored_classes(const Target& target) {
  return target.has_positive_first() ? std::vector{target.classes[1], target.classes[0]} : target.classes;
}

}  // namespace zoo::tabular

#include "plugins/tabular/outputs.h"

#include <ATen/ATen.h>

namespace zoo::tabular {

NamedTensors metric_outputs(const Setup& setup, const Batch& batch, const at::Tensor& estimates) {
  NamedTensors named;
  if (setup.group) named = {{"group", batch.on_cpu.at("group")}, {"features", batch.on_cpu.at("exposures")}};
  for (std::int64_t index = 0, first = 0; const Target& target : setup.schema.targets) {
    const std::string part = setup.schema.targets.size() > 1 ? '/' + target.name : "";
    at::Tensor truth = batch.tensors.at("targets").select(1, index++);
    at::Tensor own = estimates.narrow(1, std::exchange(first, first + target.width()), target.width());
    if (target.has_positive_first()) {
      truth = at::where(truth < 2, 1 - truth, truth);
      // A tie must still go to the class that `zoo predict` names.
      own = at::stack({own.select(1, 1) * (1 - 1e-15), own.select(1, 0)}, 1);
    }
    named[(target.has_classes() ? "label" : "target") + part] =
        (truth.to(at::kDouble) * target.scale) + target.centre;
    named[(target.has_classes() ? "probabilities" : "prediction") + part] = own;
  }
  return named;
}

std::vector<std::string> scored_classes(const Target& target) {
  return target.has_positive_first() ? std::vector{target.classes[1], target.classes[0]} : target.classes;
}

}  // namespace zoo::tabular

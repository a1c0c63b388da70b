#include "core/train/folds/selection.h"

#include <ATen/ATen.h>

#include <cmath>

namespace zoo {
namespace {

/// So a weight is a twentieth at least. Finer ones would only fit the noise.
constexpr int selection_rounds = 20;

NamedTensors move_towards(NamedTensors mean, const NamedTensors& other, double share) {
  for (auto& [name, output] : mean) {
    if (output.is_floating_point()) output = at::lerp(output, other.at(name), share);
  }
  return mean;
}

}  // namespace

NamedTensors mean_of_outputs(std::span<const NamedTensors> outputs, std::span<const double> weights) {
  NamedTensors mean;
  double total = 0;
  for (std::size_t model = 0; model < outputs.size(); ++model) {
    if (weights[model] == 0) continue;
    total += weights[model];
    if (mean.empty()) mean = outputs[model];
    mean = move_towards(std::move(mean), outputs[model], weights[model] / total);
  }
  return mean;
}

std::vector<double> select_ensemble(std::span<const NamedTensors> outputs,
                                    const std::function<double(const NamedTensors&)>& error_of) {
  std::vector<double> picks(outputs.size());
  std::vector<double> weights(outputs.size());
  weights[0] = 1;
  double least_error = INFINITY;
  NamedTensors mean = outputs[0];
  for (int round = 1; round <= selection_rounds && outputs.size() > 1; ++round) {
    std::size_t pick = 0;
    double pick_error = INFINITY;
    for (std::size_t model = 0; model < outputs.size(); ++model) {
      const double error = error_of(move_towards(mean, outputs[model], 1.0 / round));
      if (!(error < pick_error)) continue;
      pick = model;
      pick_error = error;
    }
    mean = move_towards(std::move(mean), outputs[pick], 1.0 / round);
    ++picks[pick];
    if (!(pick_error < least_error)) continue;
    least_error = pick_error;
    for (std::size_t model = 0; model < outputs.size(); ++model) weights[model] = picks[model] / round;
  }
  return weights;
}

}  // namespace zoo

#pragma once

#include <memory>

#include "core/settings/declarations.h"
#include "core/train/weights.h"

namespace zoo {

/// An update rule over the flat weights. Its options come from the settings and never from a checkpoint, so a
/// change on resume takes effect. It allocates nothing large in `update`.
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  /// May overwrite the gradient.
  virtual void update(double learning_rate, const Gate& gate) = 0;

  /// Adds its tensors, which loading a checkpoint writes into.
  virtual void name_state(NamedTensors& state) const = 0;
};

std::unique_ptr<Optimizer> make_optimizer(const OptimizerSettings& settings, const Weights& weights);

}  // namespace zoo

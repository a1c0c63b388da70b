#pragma once

#include <optional>

#include "core/model/model.h"
#include "core/train/data.h"
#include "core/train/progress.h"

namespace zoo {

/// One model of a cross-validated run, to be trained in memory.
struct FitPlan {
  std::string name;
  Recipe recipe;
  const Assets& assets;
  const Checkpoint* parent = nullptr;  ///< Of `trainer.init_from`.
  Subset train;
  Subset held_out;  ///< Without examples, the model is that of the last step.
  std::optional<double> seconds;
  bool keeps_weights = true;
};

struct Fit {
  NamedTensors weights;  ///< On the CPU.
  NamedTensors outputs;  ///< These two are for the held-out examples.
  NamedTexts texts;
  Scores start;  ///< On the held-out examples, as `best`.
  Scores best;
  double best_epochs = 0;
  std::int64_t steps = 0;
  std::int64_t examples_seen = 0;
  double seconds = 0;
  double predicting_seconds = 0;
  bool ran_out_of_time = false;
};

/// Nothing if the session was cancelled. A training that fails throws why.
std::optional<Fit> fit(const FitPlan& plan);

}  // namespace zoo

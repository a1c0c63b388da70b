#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/recipe/recipe.h"
#include "core/train/run_folder.h"
#include "core/train/summary.h"

namespace zoo {

class Model;

struct TrainingJob {
  Recipe recipe;
  RunFolder& folder;
  const Checkpoint* resumed = nullptr;
  std::vector<std::string> changes;      ///< To the resumed run's settings.
  std::optional<std::int64_t> pause_at;  ///< Stop at this step, as a signal would.
  std::optional<double> review_at;       ///< Validate and stop at this share of the run.
  const Assets* assets = nullptr;        ///< Of an earlier run on the same data, to save preparing them.
  bool is_first_stage = false;
  bool profiles = false;
  /// For a run that writes nothing: called whenever the model holds the best weights so far.
  std::function<void()> keep_best;
};

struct TrainingResult {
  RunSummary summary;
  std::shared_ptr<Model> model;  ///< As training left it in memory.
};

/// Prepares the data and the model, and trains. A mistake in the input throws before the folder is touched;
/// once training has begun, the summary tells of any failure.
TrainingResult train(const TrainingJob& job);

}  // namespace zoo

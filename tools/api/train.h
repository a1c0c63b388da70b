#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/settings/assignments.h"
#include "core/train/summary.h"
#include "tools/api/runtime.h"

namespace zoo::api {

struct TrainRequest {
  std::vector<std::string> words;  ///< A model's name, and config files.
  Assignments settings;
  std::optional<std::string> run;  ///< Its folder.
  std::optional<std::string> resume_from;
  bool resumes = false;
  bool overwrites = false;
  bool uses_demo = false;
  bool profiles = false;
  Problems problems;                       ///< The caller's own, to be thrown together with those found here.
  const Extensions* extensions = nullptr;  ///< In place of the catalogue's, to add the caller's metrics.
};

/// Checks the settings and paths, and writes nothing.
Recipe plan_training(const Runtime& runtime, const TrainRequest& request);

/// A mistake throws before the run's folder is touched. Once training has begun, the summary tells of a
/// failure or of a cancellation, after which the run resumes.
RunSummary train(Runtime& runtime, const TrainRequest& request);

}  // namespace zoo::api

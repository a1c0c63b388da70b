#pragma once

#include <optional>

#include "tools/api/train.h"
#include "tools/api/tune/search.h"

namespace zoo::api {

struct TuneRequest {
  TrainRequest training;  ///< Its `run` is the search's folder. To resume, it gives only run-time flags.
  std::int64_t trials = 0;
  std::size_t rounds = 0;
};

/// Searches, and leaves trials.csv, best.yaml and best/ in the folder. Nothing if it was cancelled, after
/// which it resumes.
std::optional<tune::Search> search_settings(Runtime& runtime, const TuneRequest& request);

}  // namespace zoo::api

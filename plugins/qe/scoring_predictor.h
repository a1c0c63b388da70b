#pragma once

#include "plugins/qe/scoring_task.h"

namespace zoo::qe {

/// Gives scores and flags, and says which pairs a filter keeps. It refers to the task.
std::unique_ptr<Predictor> make_scoring_predictor(const ScoringTask& task, PredictionSettings settings);

}  // namespace zoo::qe

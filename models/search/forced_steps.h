#pragma once

#include <span>
#include <vector>

#include "models/search/beam_search.h"

namespace zoo::search {

/// The log-probability of each token of each input's target, `batch_size` inputs at a time. No target is
/// empty.
std::vector<std::vector<float>> forced_steps(StepModel& model, std::span<const std::vector<Token>> targets,
                                             Token start, std::int64_t batch_size);

}  // namespace zoo::search

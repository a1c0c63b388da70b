#pragma once

#include <cstdint>
#include <functional>

#include "core/settings/declarations.h"

namespace zoo {

/// The learning rate of update `step` (from 0), when `done` (0 to 1) of the run is over. It has no state, so
/// there is nothing to save.
using Schedule = std::function<double(std::int64_t step, double done)>;

Schedule make_schedule(const OptimizerSettings& settings);

}  // namespace zoo

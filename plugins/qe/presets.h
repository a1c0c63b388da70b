#pragma once

#include <optional>
#include <vector>

#include "zoo/family.h"

namespace zoo::qe {

std::vector<Preset> presets();

/// The expert that an estimator needs before it, unless it does without.
std::optional<FirstStage> expert_stage(const Settings& settings);

}  // namespace zoo::qe

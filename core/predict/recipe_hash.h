#pragma once

#include <string>

#include "core/model/open_model.h"

namespace zoo {

/// Stands for all that predictions depend on beside their input: the model's files, the settings and zoo's
/// version.
std::string recipe_hash(const SavedModel& model);

}  // namespace zoo

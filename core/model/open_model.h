#pragma once

#include "core/checkpoint/checkpoint.h"
#include "core/model/recipe.h"

namespace zoo {

/// Opens a MODEL: a name that comes with weights, a checkpoint folder, or a run's best/.
Checkpoint open_model(const std::string& model, const Extensions& extensions);

}  // namespace zoo

#pragma once

#include <vector>

#include "core/checkpoint/checkpoint.h"
#include "core/recipe/recipe.h"

namespace zoo {

/// Writes the mean of the checkpoints' weights as another. `recipe` is the last one's. Throws an InputError
/// if they come from runs that have too little in common for that mean to be a model.
void average_saved(const Recipe& recipe, const std::vector<Checkpoint>& checkpoints, const fs::path& output);

}  // namespace zoo

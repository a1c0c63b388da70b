#pragma once

#include <string>

#include "core/checkpoint/safetensors.h"
#include "core/recipe/recipe.h"
#include "core/settings/assignments.h"

namespace zoo {

// A checkpoint's parts as today's version of its plugin wants them. See Family::upgrade_from.

/// `stored` is from the checkpoint, or from the config.yaml of its run.
void upgrade_settings(const FamilyEntry& family, const Checkpoint& checkpoint, Assignments& stored);

Assets upgraded_assets(const FamilyEntry& family, const Checkpoint& checkpoint);

/// `file` is the weights, or the trainer's state.
SafetensorsFile upgraded_tensors(const FamilyEntry& family, const Checkpoint& checkpoint,
                                 const std::string& file = Checkpoint::weights_file);

}  // namespace zoo

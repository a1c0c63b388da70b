#pragma once

#include <string>

#include "core/checkpoint/safetensors.h"
#include "core/recipe/recipe.h"
#include "core/settings/assignments.h"

namespace zoo {

// A checkpoint's parts as today's version of its plugin wants them. See Family::upgrade_from.

/// `stored` is from the checkpoint, or from the config.yaml of its run.
void upgrade_settings(const FamilyEntry& family, const Checkpoint& checkpoint, Assignments& stored);

/// How the names start of the assets that Task::finish gave. They hold only for that checkpoint's weights.
inline constexpr const char* finishing_prefix = "calibration-";
inline bool is_finishing_asset(const std::string& name) {
  return name.starts_with(finishing_prefix);
}

/// Without those, so for a model whose weights may change.
Assets upgraded_assets(const FamilyEntry& family, const Checkpoint& checkpoint);
/// With them, to predict with.
Assets finished_assets(const FamilyEntry& family, const Checkpoint& checkpoint);

/// `file` is the weights, or the trainer's state.
SafetensorsFile upgraded_tensors(const FamilyEntry& family, const Checkpoint& checkpoint,
                                 const std::string& file = Checkpoint::weights_file);
/// `stored_by` is the version of the plugin that wrote it.
SafetensorsFile upgraded_tensors(const FamilyEntry& family, const std::string& stored_by, FilePart file);

}  // namespace zoo

#pragma once

#include <optional>
#include <string>

#include "core/model/open_model.h"

namespace zoo {

// These write a new folder, whole or not at all.

/// As an ordinary checkpoint, which needs no parent and has no trainer's state.
void export_checkpoint(const SavedModel& saved, const fs::path& folder);

/// As the Hugging Face model that it descends from, with its own weights. `original` names that one, if the
/// model's parents no longer lead there. Throws an InputError if the result would be another model.
void export_hugging_face(const SavedModel& saved, const std::optional<std::string>& original,
                         const fs::path& folder);

}  // namespace zoo

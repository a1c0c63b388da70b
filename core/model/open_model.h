#pragma once

#include "core/checkpoint/checkpoint.h"
#include "core/recipe/recipe.h"

namespace zoo {

/// A checkpoint, with the settings of the command that uses it.
struct SavedModel {
  Checkpoint checkpoint;
  Recipe recipe;
  std::vector<SavedModel> ensemble;
};

/// Opens a MODEL: a name that comes with weights, a checkpoint folder, a run's best/, a pack, a name in the
/// store, a Hugging Face folder, hf:OWNER/NAME or another tool's zip file. The last three are imported into
/// `cache_dir`, once.
Checkpoint open_model(const std::string& model, const Extensions& extensions, const fs::path& cache_dir);

/// A name in the store with its digest, which stays when its tag moves. Any other MODEL is unchanged.
std::string pin_if_stored(const std::string& model, const Extensions& extensions);

/// Whether it is a file that is a MODEL, and so no input.
bool is_model_file(const std::string& path);

}  // namespace zoo

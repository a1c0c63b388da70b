#pragma once

#include "core/checkpoint/checkpoint.h"
#include "core/model/recipe.h"

namespace zoo {

/// Opens a MODEL: a name that comes with weights, a checkpoint folder, a run's best/, a Hugging Face folder
/// or hf:OWNER/NAME. The last two are imported into `cache_dir`, once.
Checkpoint open_model(const std::string& model, const Extensions& extensions, const fs::path& cache_dir);

}  // namespace zoo

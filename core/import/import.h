#pragma once

#include "core/checkpoint/checkpoint.h"
#include "core/recipe/recipe.h"

namespace zoo {

/// Whether a MODEL is hf:OWNER/NAME, a zip file, or a folder that Hugging Face's tools or Lightning wrote.
bool is_foreign(const std::string& model);

/// That model as a checkpoint in `cache_dir`, which is made the first time.
Checkpoint import_model(const std::string& model, const Extensions& extensions, const fs::path& cache_dir);

}  // namespace zoo

#pragma once

#include <vector>

#include "zoo/family.h"

namespace zoo {

/// `--device`, `--threads`, `--memory` and the like. They are never stored.
std::vector<Setting> runtime_flags();

/// The folder that `--cache-dir` stands for.
std::filesystem::path cache_dir_of(const Settings& flags);

/// All that a model of this family stores: its data, the family's own settings, the trainer's and the
/// optimiser's.
std::vector<Setting> model_settings(const FamilySpec& family);

/// `--input.NAME` and `--batch-size`, for `eval` and `predict`.
std::vector<Setting> inference_flags(const FamilySpec& family);

}  // namespace zoo

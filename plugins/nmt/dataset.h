#pragma once

#include "plugins/nmt/pairs.h"
#include "zoo/dataset.h"

namespace zoo::nmt {

/// A batch holds the packed tokens "source", "target" and "target_input", which is the target one step late,
/// and "source_lengths" and "target_lengths". In evaluation it also holds the texts "source" and "reference".
std::unique_ptr<Dataset> load_pairs(const Inputs& inputs, const Vocabularies& vocabularies,
                                    const std::optional<LengthFilter>& filter,
                                    const std::filesystem::path& cache_dir);

}  // namespace zoo::nmt

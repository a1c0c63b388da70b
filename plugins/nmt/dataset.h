#pragma once

#include "plugins/nmt/pairs.h"
#include "zoo/dataset.h"

namespace zoo::nmt {

/// A batch holds the packed tokens "source", "target" and "target_input", which is the target one step late,
/// and "source_lengths" and "target_lengths". In evaluation it also holds the texts "source" and "reference".
/// In training, `term_share` of the sources are annotated with words of their targets, and batches of up
/// to `most_padded` tokens are `padded`.
std::unique_ptr<Dataset> load_pairs(const Inputs& inputs, const CorpusSettings& settings,
                                    const Vocabularies& vocabularies,
                                    const std::optional<LengthFilter>& filter, double term_share,
                                    std::int64_t most_padded, const std::filesystem::path& cache_dir);

}  // namespace zoo::nmt

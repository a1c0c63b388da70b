#pragma once

#include "plugins/asr/features.h"
#include "plugins/asr/spelling.h"
#include "zoo/family.h"
#include "zoo/task.h"

namespace zoo::asr {

/// A batch holds the packed "features" with their "frame_counts", and the packed "target" and "target_input"
/// with their "target_lengths". In evaluation it also holds the texts "reference" and "silent", which is
/// empty for speech.
std::unique_ptr<Dataset> load_utterances(const Inputs& inputs, Purpose purpose, const Settings& settings,
                                         const Frontend& frontend, const Spelling& spelling,
                                         const std::filesystem::path& cache_dir);

}  // namespace zoo::asr

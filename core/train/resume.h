#pragma once

#include "core/train/data.h"
#include "core/train/progress.h"
#include "core/train/training.h"

namespace zoo {

bool is_of_format_1(const Checkpoint& checkpoint);

/// That of a fresh run, or of the one that `job` resumes. Throws an InputError if its data has changed.
Progress starting_progress(const TrainingJob& job, const TrainingData& data);

}  // namespace zoo

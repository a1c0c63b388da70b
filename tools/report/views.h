#pragma once

#include "core/settings/assignments.h"
#include "tools/report/run.h"

namespace zoo::report {

/// What the run's best model makes of some of its validation data. Throws an InputError if that is gone or
/// has changed. Without `shows_examples`, the views hold counts only.
std::vector<View> views_of(const fs::path& folder, const api::Runtime& runtime,
                           const Assignments& runtime_flags, bool shows_examples);

}  // namespace zoo::report

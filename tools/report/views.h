#pragma once

#include "core/settings/assignments.h"
#include "tools/report/run.h"

namespace zoo::report {

/// Adds what the run's best model makes of its data. Throws an InputError if that is gone or has changed, and
/// keeps what it has added by then. Without `shows_examples`, the sections hold only what sums up many.
void add_sections(Run& run, const fs::path& folder, const api::Runtime& runtime,
                  const Assignments& runtime_flags, bool shows_examples);

}  // namespace zoo::report

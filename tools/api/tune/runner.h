#pragma once

#include "core/settings/assignments.h"
#include "tools/api/runtime.h"
#include "tools/api/tune/search.h"

namespace zoo::tune {

/// Trains the trials, each as an ordinary run that pauses at the end of a round. False if it was cancelled.
bool run_search(Search& search, api::Runtime& runtime, const fs::path& folder,
                const Assignments& runtime_flags);

}  // namespace zoo::tune

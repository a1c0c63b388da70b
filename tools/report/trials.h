#pragma once

#include "tools/api/tune/search.h"
#include "tools/report/run.h"

namespace zoo::report {

/// The trials in their ranks, and their scores against each setting. The search need not have ended.
Section trials_of(const tune::Search& search, const std::string& name);

/// The best so far. Null if none has a score.
const tune::Trial* best_trial(const tune::Search& search);

}  // namespace zoo::report

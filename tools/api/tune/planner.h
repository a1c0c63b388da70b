#pragma once

#include "registry/catalogue.h"
#include "tools/api/tune/search.h"
#include "tools/api/tune/tune.h"

namespace zoo::tune {

/// Draws the trials, checks the settings of all, and only then writes them to `folder`. It also returns the
/// run-time flags, which their configs leave out.
std::pair<Search, Assignments> plan_search(const api::TuneRequest& request, const Catalogue& catalogue,
                                           const fs::path& folder);

}  // namespace zoo::tune

#pragma once

#include "models/teams/kernels.h"

namespace zoo::testing {

/// Runs a kernel with as many lanes as a GPU gives it. Each runs alone up to its next barrier, so one that is
/// missing shows in the results. It throws if the lanes do not all meet the same barriers.
void run_in_lanes(const teams::Kernel& kernel, teams::Index tasks);

}  // namespace zoo::testing

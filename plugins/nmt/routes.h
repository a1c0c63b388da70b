#pragma once

#include <vector>

#include "zoo/route.h"

namespace zoo::nmt {

/// nmt-wizard's POST /translate and GET /status.
std::vector<Route> wizard_routes();

}  // namespace zoo::nmt

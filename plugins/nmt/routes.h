#pragma once

#include <vector>

#include "plugins/nmt/prefix.h"
#include "zoo/route.h"
#include "zoo/settings.h"

namespace zoo::nmt {

/// nmt-wizard's and LibreTranslate's, for a model that is served with these settings.
std::vector<Route> translation_routes(const Prefixer::Model& model, const Settings& settings);

}  // namespace zoo::nmt

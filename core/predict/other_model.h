#pragma once

#include <functional>
#include <string>

#include "core/model/open_model.h"
#include "core/settings/assignments.h"

namespace zoo {

using ModelFinder = std::function<SavedModel(const std::string& model, const Assignments& flags)>;

/// Tells `open_other_model` how to find one, since core knows nothing of plugins.
void offer_models(ModelFinder finder);

}  // namespace zoo

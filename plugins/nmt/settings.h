#pragma once

#include <vector>

#include "models/search/options.h"
#include "models/transformer/config.h"
#include "zoo/family.h"

namespace zoo::nmt {

FamilySpec family_spec();
std::vector<Preset> presets();

/// Reports values that are each valid but do not fit together.
void check_settings(const Settings& settings, Problems& problems);

transformer::LayerConfig layer_config(const Settings& settings);

/// Without the vocabulary's tokens.
search::Options search_options(const Settings& settings);

}  // namespace zoo::nmt

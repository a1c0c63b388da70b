#pragma once

#include "zoo/family.h"

namespace zoo::tabular {

std::vector<Preset> presets();

/// Of the presets that tabular.auto also draws on.
SettingValues linear_values();
SettingValues realmlp_values();
SettingValues tabm_values();
SettingValues tabnet_values();

}  // namespace zoo::tabular

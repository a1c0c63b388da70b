#pragma once

#include <vector>

#include "zoo/family.h"

namespace zoo::tabular {

inline constexpr const char* table_input = "table";

FamilySpec family_spec();
std::vector<Preset> presets();

inline bool is_pretraining(const Settings& settings) {
  return settings.has("model.pretraining_ratio");
}

/// Only commands other than `zoo train` take this input.
inline bool is_training(const Settings& settings) {
  return !settings.declares(std::string("input.") + table_input);
}

/// Reports values that do not go together.
void check_settings(const Settings& settings, Problems& problems);

}  // namespace zoo::tabular

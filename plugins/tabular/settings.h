#pragma once

#include <vector>

#include "zoo/family.h"
#include "zoo/table_reader.h"

namespace zoo::tabular {

inline constexpr const char* table_input = "table";

FamilySpec family_spec();
std::vector<Preset> presets();

TableHints table_hints(const Settings& settings);

}  // namespace zoo::tabular

#pragma once

#include "zoo/family.h"

namespace zoo::variant {

FamilySpec family_spec();
std::vector<Preset> presets();

}  // namespace zoo::variant

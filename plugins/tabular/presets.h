#pragma once

#include "zoo/family.h"

namespace zoo::tabular {

std::vector<Preset> presets();

}  // namespace zoo::tabular

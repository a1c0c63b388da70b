#pragma once

#include "zoo/family.h"

namespace zoo::tabular {

/// Reports values of a training that do not go together.
void check_settings(const Context& context, Problems& problems);

}  // namespace zoo::tabular

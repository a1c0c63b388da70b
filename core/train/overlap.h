#pragma once

#include "zoo/dataset.h"

namespace zoo {

/// Warns if validation examples have the inputs of training ones, as far as Dataset::content tells.
void warn_of_overlap(const Dataset& train, const Dataset& valid);

}  // namespace zoo

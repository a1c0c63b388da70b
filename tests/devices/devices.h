#pragma once

#include "registry/catalogue.h"

namespace zoo::testing {

const Catalogue& catalogue();

}  // namespace zoo::testing

#pragma once

#include <memory>

#include "zoo/family.h"

namespace zoo::testing {

/// A tagger of digit strings with all that tables lack: varying lengths, a loss per token, dropout and
/// augmentation. `model.fault` sabotages it.
std::unique_ptr<Family> make_toy_family();

}  // namespace zoo::testing

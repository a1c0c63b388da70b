#pragma once

#include "zoo/family.h"

namespace zoo::variant {

/// The name under which a model stores its ImageFormat, as DeepVariant does beside a checkpoint.
constexpr const char* format_asset = "example_info.json";
/// See ReadKinds.
constexpr const char* kinds_asset = "read_kinds.txt";

/// Those of variant.cnn, which `tools/dev weights variant` makes.
ShippedWeights shipped_weights();

}  // namespace zoo::variant

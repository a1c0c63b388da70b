#pragma once

#include "zoo/family.h"

namespace zoo::variant {

/// The name under which a model stores its ImageFormat, as DeepVariant does beside a checkpoint.
constexpr const char* format_asset = "example_info.json";
/// See ReadKinds.
constexpr const char* kinds_asset = "read_kinds.txt";

/// `tools/dev weights variants` makes them.
ShippedWeights cnn_weights();
/// `tools/dev weights nanopore` makes them.
ShippedWeights nanopore_weights();

}  // namespace zoo::variant

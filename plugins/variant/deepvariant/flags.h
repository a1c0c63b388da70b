#pragma once

#include "zoo/foreign_settings.h"

namespace zoo::variant {

/// Rewrites the flags of DeepVariant's `train`, if there are any.
void import_deepvariant(ForeignSettings& settings);

}  // namespace zoo::variant

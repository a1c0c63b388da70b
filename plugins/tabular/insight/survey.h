#pragma once

#include "plugins/tabular/schema.h"

namespace zoo::tabular {

/// Looks at a sample of the training rows: gives the columns their Distribution, and warns of any that gives
/// a target away. Outside training it changes nothing.
Schema survey_table(const Context& context, const Inputs& train, Schema schema);

}  // namespace zoo::tabular

#pragma once

#include "plugins/tabular/schema.h"

namespace zoo::tabular {

/// Reports settings that name columns the training tables do not have, from their headers alone.
void check_columns(const Context& context, const Inputs& train, Problems& problems);

/// Works out the task and each column's type, and logs what it found. With `inherited`, only the target is
/// new.
Schema infer_schema(const Context& context, const Inputs& train, const Schema* inherited);

}  // namespace zoo::tabular

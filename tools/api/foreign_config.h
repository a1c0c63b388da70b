#pragma once

#include <string>
#include <vector>

#include "tools/api/models.h"

namespace zoo::api {

/// The request in zoo's own terms, if it has another tool's config. That may also stand for the model, if it
/// names its run.
ModelRequest import_foreign_config(const Runtime& runtime, ModelRequest request);

/// Lists what ForeignSettings::leave_out has removed.
void warn_of_left_out(const std::vector<std::string>& left_out);

}  // namespace zoo::api

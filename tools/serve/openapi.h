#pragma once

#include "core/base/json.h"
#include "tools/serve/served_model.h"

namespace zoo::serve {

/// The OpenAPI 3.1 description of a server of these models, made from their schemas and settings.
Json describe_api(const ServedModels& models, bool needs_token);

}  // namespace zoo::serve

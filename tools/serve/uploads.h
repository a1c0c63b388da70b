#pragma once

#include "tools/serve/http_server.h"
#include "zoo/family.h"

namespace zoo::serve {

/// Takes a multipart form apart. Throws an InputError if it is broken.
Request read_request(HttpRequest request);

/// The inputs that a request may bring, the first of which needs no name.
std::vector<InputSpec> uploadable_inputs(const FamilySpec& family);

/// The inputs and options of POST /predict: JSON, a form, or else the first input's bytes as they are.
Query read_prediction(HttpRequest request, const FamilySpec& family);

}  // namespace zoo::serve

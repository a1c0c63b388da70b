#pragma once

#include "tools/serve/http_server.h"
#include "zoo/family.h"

namespace zoo::serve {

/// Takes a multipart form apart. Throws an InputError if it is broken.
Request read_request(HttpRequest request);

/// The `model` of a request's query, form or JSON; "" if it names none.
std::string model_named_by(const HttpRequest& request);

/// The inputs and options of POST /predict: JSON, a form, or else the first input's bytes as they are.
/// The request may name `model`.
Query read_prediction(HttpRequest request, const FamilySpec& family, const std::string& model = "");

}  // namespace zoo::serve

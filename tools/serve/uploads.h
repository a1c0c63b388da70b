#pragma once

#include <set>
#include <string>

#include "tools/serve/http_server.h"
#include "zoo/family.h"

namespace zoo::serve {

/// Whether its body is a form, multipart or URL-encoded.
bool brings_form(const HttpRequest& request);

/// Takes a form apart, for a family's route. If that takes a `filename`, it is the uploaded file's. Throws an
/// InputError if the form is broken.
Request read_request(HttpRequest request, const Route& route);

/// Those of these fields that a request's form or JSON has, as text.
Fields fields_of(const HttpRequest& request, const std::set<std::string>& names);

/// The name of the file in its form; "" if there is none, or the form is broken.
std::string file_name_in(const HttpRequest& request);

/// The `model` of a request's query, form or JSON; "" if it names none.
std::string model_named_by(const HttpRequest& request);

/// The inputs and options of POST /predict: JSON, a form, or else the first input's bytes as they are.
/// The request may name `model`.
Query read_prediction(HttpRequest request, const FamilySpec& family, const std::string& model = "");

}  // namespace zoo::serve

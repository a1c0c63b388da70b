#pragma once

#include <string>

#include "core/base/json.h"
#include "zoo/records.h"

namespace zoo::records {

/// "list of {text: text, score: real}"
std::string describe_type(const Field& field);

/// A list of objects with `name` and `type`, and for a list or a struct `fields`.
Json schema_json(const Schema& schema);

/// The JSON Schema of a cell, as the JSON sink writes it.
Json json_schema(const Field& field);

}  // namespace zoo::records

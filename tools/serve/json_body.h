#pragma once

#include <nlohmann/json.hpp>

#include <memory>

#include "zoo/records.h"

namespace zoo::serve {

/// Parsed JSON can take 70 times its text, so a body that starts as JSON may hold only so many values.
void require_modest_json(std::string_view body);

/// Parses a request's JSON object without loss. A number that is not a 64-bit integer keeps its spelling, as
/// a binary value, and a key that is given twice is an InputError.
/// With `list_key`, the body may also be a bare list, which stands under that key.
nlohmann::json parse_object(const std::string& body, const std::string& list_key = "");

/// A string, number, boolean or null of that object, as it would stand in a file.
std::string text_of(const nlohmann::json& scalar, const std::string& name);

/// A list of rows of that object. `names_comma` is whether the request says that its texts have decimal
/// commas. A column of numbers that are not all whole is text, so that no digit is lost.
/// An object within a row gives columns such as address.city, as in a file.
std::shared_ptr<const records::Batch> table_of(nlohmann::json rows, const std::string& name,
                                               bool names_comma);

}  // namespace zoo::serve

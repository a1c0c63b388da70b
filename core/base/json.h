#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace zoo {

using Json = nlohmann::ordered_json;

/// A path need not be UTF-8, and must not stop a result from being written.
inline std::string to_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace zoo

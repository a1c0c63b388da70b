#pragma once

#include "core/base/json.h"

/// NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE, for the ordered JSON that keeps scores in order.
#define ZOO_JSON_FIELDS(Type, ...)                                             \
  static void to_json(Json& nlohmann_json_j, const Type& nlohmann_json_t) {    \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))   \
  }                                                                            \
  static void from_json(const Json& nlohmann_json_j, Type& nlohmann_json_t) {  \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM, __VA_ARGS__)) \
  }

#pragma once

#include <string_view>

#include "core/base/json.h"

namespace zoo {

/// For text that may come from anyone: copying a value recurses, so deep nesting would overflow the stack.
/// Throws Json::exception for that too.
inline Json parse_shallow_json(std::string_view text) {
  constexpr int max_depth = 32;
  return Json::parse(text, [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    if (depth > max_depth) throw Json::other_error::create(501, "it is nested too deeply", nullptr);
    return true;
  });
}

}  // namespace zoo

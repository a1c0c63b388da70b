#pragma once

#include <cstdint>
#include <string_view>

namespace zoo {

/// In a terminal's columns: two for a Chinese, Japanese or Korean character, and none for a combining mark.
std::int64_t display_width(std::string_view text);

}  // namespace zoo

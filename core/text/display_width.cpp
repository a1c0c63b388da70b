#include "zoo/display_width.h"

#include <utf8proc.h>

#include "zoo/unicode.h"

namespace zoo {

std::int64_t display_width(std::string_view text) {
  std::int64_t columns = 0;
  for (const char32_t c : to_code_points(text)) {
    columns += utf8proc_charwidth(static_cast<utf8proc_int32_t>(c));
  }
  return columns;
}

}  // namespace zoo

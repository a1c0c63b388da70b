#pragma once

#include <string>
#include <string_view>

namespace zoo::common {

/// For the text of HTML or WebVTT.
inline std::string escape_html(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '&') {
      escaped += "&amp;";
    } else if (c == '<' || c == '>') {
      escaped += c == '<' ? "&lt;" : "&gt;";
    } else {
      escaped += c;
    }
  }
  return escaped;
}

}  // namespace zoo::common

#include "tools/report/html.h"

#include <algorithm>
#include <cmath>

#include "core/base/format.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::report {

std::string escaped(std::string_view text) {
  std::string html;
  for (const char c : to_utf8(to_code_points(shorten(text, 2000)))) {
    const bool is_markup = c == '<' || c == '>' || c == '&' || c == '"' || c == '\'';
    html += is_markup ? cat("&#", static_cast<int>(c), ';') : std::string(1, c);
  }
  return html;
}

std::string element(const char* tag, const View::Cell& cell) {
  const std::string style = cell.shade > 0 ? cat(" style='background:rgba(230,120,20,",
                                                 std::round(80 * std::min(cell.shade, 1.0)) / 100, ")'")
                                           : "";
  const char* room = std::string_view(tag) == "td" && cell.text.size() > 24 ? " class='long'" : "";
  return cat('<', tag, room, style, '>', escaped(cell.text), "</", tag, '>');
}

std::string show(const View& view) {
  std::string html = view.title.empty() ? "" : element("h3", {view.title});
  const bool is_table = !view.header.empty();
  html += is_table ? "<div class='wide'><table><tr>" : "<div class='lines'>";
  for (const std::string& name : view.header) html += element("th", {name});
  for (const std::vector<View::Cell>& row : view.rows) {
    html += is_table ? "\n<tr>" : "\n<p>";
    for (const View::Cell& cell : row) html += element(is_table ? "td" : "span", cell) + ' ';
  }
  return html + (is_table ? "</table></div>\n" : "</div>\n");
}

}  // namespace zoo::report

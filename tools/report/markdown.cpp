#include "tools/report/markdown.h"

#include <cctype>
#include <iomanip>

#include "core/base/format.h"
#include "core/base/json.h"
#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo::report {
namespace {

/// Valid UTF-8 on one line, without the characters that YAML forbids.
std::string as_one_line(std::string_view text) {
  static const Pattern unprintable(R"([\p{Cc}\p{Zl}\p{Zp}\x{FFFE}\x{FFFF}])");
  return unprintable.replace(Json::parse(to_text(printable(text))).get<std::string>(), "\uFFFD");
}

}  // namespace

std::string markdown_text(std::string_view text) {
  const std::string line = as_one_line(text);
  const auto is_in_word = [&](std::size_t at) {
    return at < line.size() && std::isalnum(static_cast<unsigned char>(line[at])) != 0;
  };
  std::string escaped;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    const bool is_markup = std::string_view("\\`*[]<>&|~$#@").find(c) != std::string_view::npos ||
                           (c == '_' && !(is_in_word(at - 1) && is_in_word(at + 1))) ||
                           (c == ':' && at + 1 < line.size() && line[at + 1] != ' ') ||
                           (c == '.' && at >= 3 && fold(line.substr(at - 3, 3)) == "www");
    // Unlike a backslash, a character reference means the same in every dialect.
    escaped += is_markup ? cat("&#", static_cast<int>(c), ';') : std::string(1, c);
  }
  return escaped;
}

std::string markdown_name(std::string_view name) {
  const bool is_plain = shell_word(name) == name;
  return is_plain ? cat('`', name, '`') : markdown_text(name);
}

std::string markdown_table(const std::vector<std::vector<std::string>>& rows) {
  const auto line = [](const std::vector<std::string>& cells) {
    return cat("| ", join(cells, " | "), " |\n");
  };
  std::string table = line(rows[0]) + line(std::vector<std::string>(rows[0].size(), "---"));
  for (std::size_t row = 1; row < rows.size(); ++row) table += line(rows[row]);
  return table;
}

std::string yaml_text(std::string_view text) {
  return Json(as_one_line(text)).dump();
}

std::string yaml_number(double value) {
  // To YAML 1.1, a number with an exponent and no point is text.
  return cat(std::showpoint, std::setprecision(7), value);
}

}  // namespace zoo::report

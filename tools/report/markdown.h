#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace zoo::report {

/// Users' text within a line or a table's cell, where it makes no markup, link or formula.
std::string markdown_text(std::string_view text);

/// A name, as code if it is plain enough to stay within the backticks.
std::string markdown_name(std::string_view name);

/// The first row is the header. The cells are Markdown already.
std::string markdown_table(const std::vector<std::vector<std::string>>& rows);

/// For the front matter: a scalar that every YAML reader takes for text, or for a number.
std::string yaml_text(std::string_view text);
std::string yaml_number(double value);

}  // namespace zoo::report

#include "tools/serve/uploads.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/model/inputs.h"
#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::serve {
namespace {

using nlohmann::json;
using Upload = InputSpec::Upload;

constexpr std::size_t max_form_parts = 64;
constexpr std::size_t max_json_values = 1'000'000;

/// The value of `; name=value` in a header, without its quotes.
std::string parameter(std::string_view header, const char* name) {
  const std::vector<std::string_view> found =
      Pattern(cat(R"((?i);\s*)", name, R"(=(?:"\K[^"]*|\K[^;\s"]+))")).find_all(header);
  return found.empty() ? "" : std::string(found[0]);
}

Fields read_form(std::string_view body, const std::string& boundary) {
  const auto broken = [] { return InputError("the multipart form is broken or cut short."); };
  const std::string divider = "\r\n--" + boundary;
  const std::boyer_moore_searcher searcher(divider.begin(), divider.end());
  const std::size_t first = body.find(divider.substr(2));
  if (boundary.empty() || first == std::string_view::npos) throw broken();
  Fields form;
  for (body.remove_prefix(first + divider.size() - 2); !body.starts_with("--");) {
    const std::string_view part(body.begin(), std::search(body.begin(), body.end(), searcher));
    const std::size_t gap = part.find("\r\n\r\n");
    if (part.size() == body.size() || gap == std::string_view::npos || form.size() == max_form_parts) {
      throw broken();
    }
    const std::string name = parameter(tidy(part.substr(0, gap)), "name");
    if (!form.emplace(name, part.substr(gap + 4)).second) {
      throw InputError(cat("the form has ", quote(name), " twice."));
    }
    body.remove_prefix(part.size() + divider.size());
  }
  return form;
}

std::string text_of(const json& scalar, const std::string& name) {
  if (scalar.is_structured()) {
    throw InputError(cat(quote(name), ": expected a string, a number, true, false or null."));
  }
  if (scalar.is_null()) return "";
  return scalar.is_string() ? scalar.get<std::string>() : scalar.dump();
}

void add_cell(std::string& table, const std::string& text) {
  if (!table.empty() && table.back() != '\n') table += ',';
  table += '"';
  for (const char c : text) table.append(c == '"' ? 2 : 1, c);
  table += '"';
}

/// As CSV, with the columns of the first row.
std::string table_of(const json& rows, const std::string& name) {
  std::string table;
  for (const json& row : rows) {
    const auto has_column = [&](const auto& cell) { return row.contains(cell.first); };
    if (!row.is_object() || row.size() != rows[0].size() ||
        !std::ranges::all_of(rows[0].get_ref<const json::object_t&>(), has_column)) {
      throw InputError(
          cat(quote(name),
              ": expected each row to be an object with the same keys. Write null for a missing value."));
    }
    if (table.empty()) {
      for (const auto& [column, value] : row.items()) add_cell(table, column);
      table += '\n';
    }
    for (const auto& [column, first] : rows[0].items()) add_cell(table, text_of(row[column], column));
    table += '\n';
  }
  return table;
}

std::string content_of(const json& value, const InputSpec& input) {
  if (input.upload == Upload::Bytes) {
    std::optional<std::string> bytes =
        value.is_string() ? decode_base64(value.get_ref<const std::string&>()) : std::nullopt;
    if (!bytes) {
      throw InputError(
          cat(quote(input.name), ": expected the file's content in base64. A request cannot name a file."));
    }
    return *std::move(bytes);
  }
  if (value.is_string()) return value;
  if (input.upload == Upload::Table && value.is_array()) return table_of(value, input.name);
  if (input.upload == Upload::Table) {
    throw InputError(cat(quote(input.name), ": expected a list of rows, or CSV in a string."));
  }
  if (!value.is_array() || !std::ranges::all_of(value, &json::is_string)) {
    throw InputError(cat(quote(input.name), ": expected a string, or a list of them."));
  }
  std::string lines;
  for (std::string line : value) {
    std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\r' || c == '\0'; }, ' ');
    lines += line + '\n';
  }
  return lines;
}

json parse_object(const std::string& body) {
  require_modest_json(body);
  try {
    json parsed = json::parse(body);
    if (!parsed.is_object()) throw InputError("expected a JSON object.");
    return parsed;
  } catch (const json::exception& error) {
    throw InputError(cat("the body is not JSON: ", error.what()));
  }
}

}  // namespace

void require_modest_json(std::string_view body) {
  const std::size_t first = body.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  if (first == std::string_view::npos || (body[first] != '{' && body[first] != '[')) return;
  std::size_t values = 0;
  bool is_in_string = false;
  for (std::size_t i = first; i < body.size(); ++i) {
    const char c = body[i];
    i += c == '\\' ? 1 : 0;
    is_in_string = is_in_string != (c == '"');
    values += !is_in_string && (c == ',' || c == '[' || c == '{') ? 1 : 0;
  }
  if (values > max_json_values) throw InputError("the JSON has over a million values. Send fewer at a time.");
}

Request read_request(HttpRequest request) {
  if (!fold(request.content_type).starts_with("multipart/form-data")) return {std::move(request.body)};
  return {.form = read_form(request.body, parameter(tidy(request.content_type), "boundary"))};
}

std::vector<InputSpec> uploadable_inputs(const FamilySpec& family) {
  std::vector<InputSpec> inputs = family.inputs;
  std::erase_if(inputs, [](const InputSpec& input) { return !is_uploaded(input); });
  return inputs;
}

Query read_prediction(HttpRequest request, const FamilySpec& family) {
  const std::vector<InputSpec> inputs = uploadable_inputs(family);
  std::vector<std::string> names;
  std::ranges::transform(inputs, std::back_inserter(names), &InputSpec::name);
  const auto input_named = [&](const std::string& name) {
    return name == "input" ? inputs.begin() : std::ranges::find(inputs, name, &InputSpec::name);
  };

  // curl -d calls its body a form, whatever it is.
  const std::string type = fold(request.content_type);
  const bool is_json =
      type.starts_with("application/json") || (!type.starts_with("text/") && request.body.starts_with('{'));
  Request given = read_request(std::move(request));
  Query query{.extension = family.served_as};
  for (auto& [name, content] : given.form) {
    const auto input = input_named(name);
    (input != inputs.end() ? query.inputs[input->name] : query.options[name]) = std::move(content);
  }
  if (!is_json && !given.body.empty() && !inputs.empty()) {
    query.inputs[inputs[0].name] = std::move(given.body);
  }
  const json body = is_json ? parse_object(given.body) : json::object();
  for (const auto& [name, value] : body.items()) {
    if (const auto input = input_named(name); input != inputs.end()) {
      query.inputs[input->name] = content_of(value, *input);
    } else if (name == "options" && value.is_object()) {
      for (const auto& [option, setting] : value.items()) query.options[option] = text_of(setting, option);
    } else {
      throw InputError(cat(quote(name), " is not an input that a request may bring.",
                           did_you_mean(name, names), " These are: ", join(names), '.'));
    }
  }
  for (const InputSpec& input : inputs) {
    if (query.inputs.contains(input.name) ||
        (input.need != InputSpec::Need::Always && !query.inputs.empty())) {
      continue;
    }
    throw InputError(cat("the input ", quote(input.name), " is missing."));
  }
  return query;
}

}  // namespace zoo::serve

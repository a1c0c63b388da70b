#include "tools/serve/uploads.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/recipe/inputs.h"
#include "tools/serve/json_body.h"
#include "tools/serve/multipart.h"
#include "zoo/text.h"

namespace zoo::serve {
namespace {

using nlohmann::json;
using Upload = InputSpec::Upload;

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

  if (input.upload == Upload::Table) {
    throw InputError(cat(quote(input.name), ": expected a list of rows, or CSV in a string."));
  }
  if (!value.is_array() || !std::ranges::all_of(value, &json::is_string)) {
    throw InputError(cat(quote(input.name), ": expected a string, or a list of them."));
  }
  std::string lines;
  for (const json& line : value) add_line(lines, line.get_ref<const std::string&>());
  return lines;
}

std::string decode_percent(const std::string& text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = text[i] == '+' ? ' ' : text[i];
    if (byte == '%' && i + 2 < text.size() &&
        std::from_chars(&text[i + 1], &text[i + 3], byte, 16).ptr == &text[i + 3]) {
      i += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

/// `curl -d` calls its body a form, whatever it is. So one that is not declared as text is JSON by its look.
bool is_json(const std::string& type, const std::string& body) {
  if (type.starts_with("application/json")) return true;
  const std::size_t first = body.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  if (type.starts_with("text/") || first == std::string::npos) return false;
  return body[first] == '{' || (body[first] == '[' && json::accept(body));
}

}  // namespace

Request read_request(HttpRequest request) {
  const std::string type = request.header("content-type");
  if (!fold(type).starts_with("multipart/form-data")) return {std::move(request.body)};
  return {.form = read_form(type, request.body)};
}

std::string model_named_by(const HttpRequest& request) {
  if (request.query.starts_with("model=")) {
    return decode_percent(request.query.substr(request.query.find('=') + 1));
  }
  const std::string type = request.header("content-type");
  if (fold(type).starts_with("multipart/form-data")) return read_form(type, request.body)["model"];
  if (!is_json(fold(type), request.body)) return "";
  require_modest_json(request.body);
  const auto is_wanted = [](int depth, json::parse_event_t event, const json& parsed) {
    return depth == 0 || (depth == 1 && (event != json::parse_event_t::key || parsed == "model"));
  };
  const json body = json::parse(request.body, is_wanted, /*allow_exceptions=*/false);
  if (body.is_discarded()) parse_object(request.body);  // It says what is wrong.
  return body.is_object() && body.contains("model") ? text_of(body["model"], "model") : "";
}

Query read_prediction(HttpRequest request, const FamilySpec& family, const std::string& model) {
  const std::vector<InputSpec> inputs = uploadable_inputs(family);
  std::vector<std::string> names;
  std::ranges::transform(inputs, std::back_inserter(names), &InputSpec::name);
  const auto input_named = [&](const std::string& name) {
    return name == "input" ? inputs.begin() : std::ranges::find(inputs, name, &InputSpec::name);
  };

  const std::string type = fold(request.header("content-type"));
  Request given = read_request(std::move(request));
  Query query{.extension = family.served_as};
  const auto is_given = [&](const InputSpec& input) {
    return query.inputs.contains(input.name) || query.tables.contains(input.name);
  };
  const auto unused_name = [&](const InputSpec& input) {
    if (is_given(input)) {
      throw InputError(cat(quote(input.name), " is given twice: 'input' stands for it too."));
    }
    return input.name;
  };
  const auto add_input = [&](const InputSpec& input, std::string content) {
    query.inputs.emplace(unused_name(input), std::move(content));
  };
  const auto check_model = [&](const std::string& named) {
    if (named != model) {
      throw InputError(cat("model: this request goes to ", quote(model), ", not ", quote(named), '.'));
    }
  };

  for (auto& [name, content] : given.form) {
    if (const auto input = input_named(name); input != inputs.end()) {
      add_input(*input, std::move(content));
    } else if (name == "model") {
      check_model(content);
    } else {
      query.options[name] = std::move(content);
    }
  }

  const bool has_json = is_json(type, given.body);
  if (const std::size_t sign = given.body.find('=');
      type.starts_with("application/x-www-form-urlencoded") && sign != std::string::npos &&
      input_named(given.body.substr(0, sign)) != inputs.end()) {
    throw InputError("a URL-encoded form is not read. Send JSON, a multipart form (curl -F) or text/plain.");
  }
  if (!has_json && !given.body.empty() && !inputs.empty()) {
    add_input(inputs[0], std::exchange(given.body, {}));
  }
  const bool takes_rows = !inputs.empty() && inputs[0].upload == Upload::Table;
  json body = has_json ? parse_object(given.body, takes_rows ? inputs[0].name : "") : json::object();
  const json options = body.value("options", json());
  const bool names_comma = std::ranges::any_of(options, [](const json& option) {
    return option.is_string() && fold(option.get<std::string>()) == "comma";
  });
  for (const auto& [name, value] : body.items()) {
    if (const auto input = input_named(name); input != inputs.end()) {
      if (input->upload == Upload::Table && value.is_array()) {
        query.tables.emplace(unused_name(*input), table_of(std::move(value), input->name, names_comma));
      } else {
        add_input(*input, content_of(value, *input));
      }
    } else if (name == "model") {
      check_model(text_of(value, name));
    } else if (name == "options" && value.is_object()) {
      for (const auto& [option, setting] : value.items()) query.options[option] = text_of(setting, option);
    } else {
      throw InputError(cat(quote(name), " is not an input that a request may bring.",
                           did_you_mean(name, names), " These are: ", join(names), '.'));
    }
  }
  for (const InputSpec& input : inputs) {
    if (is_given(input) || (input.need != InputSpec::Need::Always && std::ranges::any_of(inputs, is_given))) {
      continue;
    }
    throw InputError(cat("the input ", quote(input.name), " is missing."));
  }
  return query;
}

}  // namespace zoo::serve

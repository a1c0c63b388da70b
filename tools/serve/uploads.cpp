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

bool is_multipart(const HttpRequest& request) {
  return fold(request.header("content-type")).starts_with("multipart/form-data");
}

Form form_of(const HttpRequest& request) {
  if (is_multipart(request)) return read_form(request.header("content-type"), request.body);
  if (std::ranges::count(request.body, '&') >= max_form_parts) {
    throw InputError(cat("the form has over ", max_form_parts, " parts."));
  }
  Form form;
  for (const std::string& part : split(request.body, '&')) {
    const std::size_t sign = std::min(part.find('='), part.size());
    const std::string name = decode_percent(part.substr(0, sign));
    if (!part.empty() &&
        !form.fields.emplace(name, decode_percent(part.substr(std::min(sign + 1, part.size())))).second) {
      throw InputError(cat("the form has ", quote(name), " twice. Send a list in JSON."));
    }
  }
  return form;
}

}  // namespace

bool brings_form(const HttpRequest& request) {
  const std::string type = fold(request.header("content-type"));
  return is_multipart(request) ||
         (type.starts_with("application/x-www-form-urlencoded") && !is_json(type, request.body) &&
          request.body.find('=') != std::string::npos);
}

Request read_request(HttpRequest request, const Route& route) {
  if (!brings_form(request)) return {std::move(request.body)};
  Form form = form_of(request);
  if (std::ranges::count(route.request, "filename", &records::Field::name) > 0) {
    form.fields.try_emplace("filename", form.file_name);
  }
  return {.form = std::move(form.fields)};
}

Fields fields_of(const HttpRequest& request, const std::set<std::string>& names) {
  Fields fields;
  if (brings_form(request)) {
    fields = form_of(request).fields;
    std::erase_if(fields, [&](const auto& field) { return !names.contains(field.first); });
    return fields;
  }
  if (!is_json(fold(request.header("content-type")), request.body)) return fields;
  require_modest_json(request.body);
  const auto is_wanted = [&](int depth, json::parse_event_t event, const json& parsed) {
    return depth == 0 ||
           (depth == 1 && (event != json::parse_event_t::key || names.contains(parsed.get<std::string>())));
  };
  const json body = json::parse(request.body, is_wanted, /*allow_exceptions=*/false);
  if (body.is_discarded()) parse_object(request.body);  // It says what is wrong.
  for (const std::string& name : names) {
    if (body.is_object() && body.contains(name)) fields[name] = text_of(body[name], name);
  }
  return fields;
}

std::string file_name_in(const HttpRequest& request) {
  try {
    return is_multipart(request) ? form_of(request).file_name : "";
  } catch (const InputError&) {
    return "";
  }
}

std::string model_named_by(const HttpRequest& request) {
  if (request.query.starts_with("model=")) {
    return decode_percent(request.query.substr(request.query.find('=') + 1));
  }
  // What `curl -d` sends to /predict may look like a form, and is not read as one.
  if (request.path == "/predict" && brings_form(request) && !is_multipart(request)) return "";
  return fields_of(request, {"model"})["model"];
}

Query read_prediction(HttpRequest request, const FamilySpec& family, const std::string& model) {
  const std::vector<InputSpec> inputs = uploadable_inputs(family);
  std::vector<std::string> names;
  std::ranges::transform(inputs, std::back_inserter(names), &InputSpec::name);
  const auto input_named = [&](const std::string& name) {
    return name == "input" ? inputs.begin() : std::ranges::find(inputs, name, &InputSpec::name);
  };

  const std::string type = fold(request.header("content-type"));
  Request given =
      is_multipart(request) ? Request{.form = form_of(request).fields} : Request{std::move(request.body)};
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

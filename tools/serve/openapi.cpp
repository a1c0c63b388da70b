#include "tools/serve/openapi.h"

#include "core/base/version.h"
#include "core/model/resolve.h"
#include "core/records/describe.h"
#include "core/settings/value.h"
#include "zoo/text.h"

namespace zoo::serve {
namespace {

using records::Field;
using records::Type;

const Json string_type{{"type", "string"}};

Json list_of(Json item) {
  return {{"type", "array"}, {"items", std::move(item)}};
}

Json object_of(const records::Schema& schema) {
  return records::json_schema({"", Type::Struct, schema});
}

/// For a request, where null is no value.
Json without_null(Json schema) {
  if (!schema.is_object()) return schema;
  if (schema.contains("type") && schema["type"].is_array()) schema["type"] = Json(schema["type"][0]);
  for (Json& part : schema) part = without_null(std::move(part));
  return schema;
}

Json content(const char* type, Json schema) {
  return {{type, {{"schema", std::move(schema)}}}};
}

Json any_of(std::vector<Json> schemas) {
  return schemas.size() == 1 ? schemas[0] : Json{{"anyOf", std::move(schemas)}};
}

Json operation(const std::string& summary, Json answer) {
  const Json error = without_null(object_of({{"message"}}));
  return {{"summary", summary},
          {"responses",
           {{"200", {{"description", "The answer."}, {"content", std::move(answer)}}},
            {"default", {{"description", "An error."}, {"content", content("application/json", error)}}}}}};
}

Json row_schema(const Field& table) {
  Json row = records::json_schema(table);
  if (table.children.empty()) return row;
  // As in a file, a number may be spelt in a string, and a category may be a number.
  for (Json& cell : row["properties"]) {
    cell = {{"description", cell["type"][0]}, {"type", {"number", "string", "boolean", "null"}}};
  }
  return row;
}

Json input_schema(const Field& input) {
  if (input.type == Type::Bytes) return without_null(records::json_schema(input));
  return any_of({list_of(input.type == Type::Struct ? row_schema(input) : string_type), string_type});
}

Json options_schema(const Recipe& recipe) {
  Json options{{"type", "object"}};
  for (const Settings::Entry& entry : recipe.settings.entries()) {
    if (!may_differ_by_call(recipe.family->spec, entry.setting)) continue;
    options["properties"][entry.setting.key] = {
        {"description", cat(entry.setting.help, " It takes ", describe_values(entry.setting), '.')},
        {"type", {"number", "string", "boolean"}},
        {"default", spell(entry)}};
  }
  return options;
}

Json prediction_request(const ServedModel& model, bool needs_name) {
  Json request{{"title", model.name()}, {"type", "object"}};
  request["properties"]["model"] = {{"const", model.name()}};
  if (needs_name) request["required"].push_back("model");
  for (const Field& input : model.schemas().inputs) {
    request["properties"][input.name] = input_schema(input);
    if (!input.is_optional) request["required"].push_back(input.name);
  }
  request["properties"]["options"] = options_schema(model.recipe());
  return request;
}

Json prediction_answer(const ServedModel& model) {
  const bool is_json = model.recipe().family->spec.served_as == ".jsonl";
  const char* key = is_json ? "predictions" : "output";
  return {{"title", model.name()},
          {"type", "object"},
          {"properties",
           {{key, is_json ? list_of(object_of(model.schemas().results)) : string_type},
            {"warnings", list_of(string_type)}}},
          {"required", Json::array({key, "warnings"})}};
}

/// A list has one field without a name.
Json answer_schema(const Route& route) {
  const records::Schema& fields = route.response;
  return fields.size() == 1 && fields[0].name.empty() ? records::json_schema(fields[0]) : object_of(fields);
}

/// One address may speak several protocols, each a route of its own.
Json route_operation(const std::vector<Route>& routes, const std::string& path) {
  std::vector<std::string> summaries;
  std::vector<Json> requests;
  std::vector<Json> answers;
  bool is_form = false;
  for (const Route& route : routes) {
    if (route.path != path) continue;
    summaries.push_back(route.summary);
    answers.push_back(answer_schema(route));
    if (route.request.empty()) continue;
    Json& request = requests.emplace_back(without_null(object_of(route.request)));
    for (const Field& field : route.request) {
      if (field.type != Type::Bytes) continue;
      request["properties"][field.name] = {{"type", "string"}, {"format", "binary"}};
      is_form = true;
    }
  }
  Json described = operation(join(summaries, " "), content("application/json", any_of(answers)));
  if (requests.empty()) return described;
  described["requestBody"] = {
      {"required", true},
      {"content", content(is_form ? "multipart/form-data" : "application/json", any_of(requests))}};
  return described;
}

}  // namespace

Json describe_api(const ServedModels& models, bool needs_token) {
  Json api{{"openapi", "3.1.0"}, {"info", {{"title", "zoo"}, {"version", version()}}}};
  if (needs_token) {
    api["components"]["securitySchemes"]["token"] = {{"type", "http"}, {"scheme", "bearer"}};
    api["security"] = Json::array({{{"token", Json::array()}}});
  }

  std::vector<Json> requests;
  std::vector<Json> answers;
  for (const ServedModel& model : models) {
    requests.push_back(prediction_request(model, models.size() > 1));
    const records::Schema& inputs = model.schemas().inputs;
    if (!inputs.empty() && inputs[0].type == Type::Struct) requests.push_back(list_of(row_schema(inputs[0])));
    answers.push_back(prediction_answer(model));
  }
  Json& paths = api["paths"];
  paths["/predict"]["post"] = operation("Predicts.", content("application/json", any_of(answers)));
  paths["/predict"]["post"]["requestBody"] = {{"required", true},
                                              {"content", content("application/json", any_of(requests))}};
  paths["/v1/models"]["get"] = operation(
      "Lists the models, with their schemas.",
      content("application/json",
              object_of({{"object"},
                         Field::list(
                             "data",
                             {{"id"}, {"object"}, {"created", Type::Integer}, {"owned_by"}, {"family"}})})));
  paths["/health"]["get"] =
      operation("Says that the server is ready.",
                content("application/json", object_of({{"status"}, {"needs_token", Type::Boolean}})));
  paths["/metrics"]["get"] = operation("Counters for Prometheus.", content("text/plain", string_type));
  for (const ServedModel& model : models) {
    for (const Route& route : model.routes()) {
      paths[route.path][fold(route.method)] = route_operation(model.routes(), route.path);
    }
  }
  return api;
}

}  // namespace zoo::serve

#include "core/records/describe.h"

#include <array>

#include "core/base/format.h"
#include "zoo/text.h"

namespace zoo::records {
namespace {

constexpr std::size_t members_shown = 12;

const char* name_of(Type type) {
  constexpr std::array names{"boolean", "integer", "real", "text", "bytes", "list", "struct"};
  return names.at(static_cast<std::size_t>(type));
}

}  // namespace

std::string describe_type(const Field& field) {
  if (field.type == Type::List) return "list of " + describe_type(field.children.at(0));
  if (field.children.empty()) return name_of(field.type);
  std::vector<std::string> members;
  members.reserve(field.children.size());
  for (const Field& member : field.children) {
    members.push_back(cat(printable(member.name), ": ", describe_type(member)));
  }
  return cat('{', join(members, ", ", members_shown), '}');
}

Json schema_json(const Schema& schema) {
  Json fields = Json::array();
  for (const Field& field : schema) {
    Json& json = fields.emplace_back(Json{{"name", field.name}, {"type", name_of(field.type)}});
    if (!field.children.empty()) json["fields"] = schema_json(field.children);
    if (!field.values.empty()) json["values"] = field.values;
    if (field.may_be_typed) json["may_be_typed"] = true;
  }
  return fields;
}

Json json_schema(const Field& field) {
  constexpr std::array types{"boolean", "integer", "number", "string", "string", "array", "object"};
  Json json{{"type", Json::array({types.at(static_cast<std::size_t>(field.type)), "null"})}};
  if (field.type == Type::Bytes) json["contentEncoding"] = "base64";
  if (field.type == Type::List) json["items"] = json_schema(field.children.at(0));
  if (!field.values.empty()) json["enum"] = field.values;
  if (field.type != Type::Struct) return json;
  json["type"] = "object";
  for (const Field& member : field.children) {
    json["properties"][member.name] = json_schema(member);
    if (!member.is_optional) json["required"].push_back(member.name);
  }
  return json;
}

}  // namespace zoo::records

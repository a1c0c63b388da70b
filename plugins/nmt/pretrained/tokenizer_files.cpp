#include "plugins/nmt/pretrained/tokenizer_files.h"

#include <nlohmann/json.hpp>

namespace zoo::nmt {

using nlohmann::json;

json optional_json(ForeignModel& model, const std::string& name) {
  return json::parse(model.find_file(name).value_or("{}"));
}

std::map<std::string, Token> added_tokens(ForeignModel& model) {
  auto added = optional_json(model, "added_tokens.json").get<std::map<std::string, Token>>();
  const json by_id =
      optional_json(model, "tokenizer_config.json").value("added_tokens_decoder", json::object());
  for (const auto& [id, token] : by_id.items()) added[token.at("content")] = json::parse(id);
  const auto is_wanted = [](int depth, json::parse_event_t event, const json& parsed) {
    return depth != 1 || event != json::parse_event_t::key || parsed == "added_tokens";
  };
  const json tokenizer = json::parse(model.find_file("tokenizer.json").value_or("{}"), is_wanted);
  for (const json& token : tokenizer.value("added_tokens", json::array()))
    added[token.at("content")] = token.at("id");
  return added;
}

}  // namespace zoo::nmt

#include "plugins/nmt/pretrained/tokenizer_files.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::nmt {

using nlohmann::json;

json optional_json(ForeignModel& model, const std::string& name) {
  return json::parse(model.find_file(name).value_or("{}"));
}

std::map<std::string, Token> added_texts(ForeignModel& model, std::int64_t size) {
  auto added = optional_json(model, "added_tokens.json").get<std::map<std::string, Token>>();
  const json by_id =
      optional_json(model, "tokenizer_config.json").value("added_tokens_decoder", json::object());
  for (const auto& [id, token] : by_id.items()) added[token.at("content")] = json::parse(id);
  const auto is_wanted = [](int depth, json::parse_event_t event, const json& parsed) {
    return depth != 1 || event != json::parse_event_t::key || parsed == "added_tokens";
  };
  const json tokenizer = json::parse(model.find_file("tokenizer.json").value_or("{}"), is_wanted);
  for (const json& token : tokenizer.value("added_tokens", json::array())) {
    added[token.at("content")] = token.at("id");
  }
  for (const char* marker : {"<pad>", "<s>", "</s>", "<unk>"}) added.erase(marker);
  std::erase_if(added, [&](const auto& token) { return token.second >= size; });
  return added;
}

std::vector<std::string> listed_tokens(const json& ids, std::int64_t size,
                                       const std::set<std::string>& markers) {
  std::vector<std::string> tokens(size);
  for (const auto& [token, id] : ids.items()) {
    if (id.get<std::size_t>() >= tokens.size()) {
      throw InputError("its vocab.json has more ids than the network.");
    }
    if (!markers.contains(token)) tokens[id.get<std::size_t>()] = token;
  }
  return tokens;
}

std::string byte_level_tokenizer(ForeignModel& model) {
  if (std::optional<std::string> whole = model.find_file("tokenizer.json")) return *std::move(whole);
  json ids = json::parse(model.file("vocab.json"));
  std::vector<std::string> merges = split(model.file("merges.txt"), '\n');
  for (std::string& merge : merges) {
    if (merge.ends_with('\r')) merge.pop_back();
  }
  std::erase(merges, "");
  json added = json::array();
  for (const std::string name : {"<s>", "<pad>", "</s>", "<unk>", "<mask>"}) {
    if (!ids.contains(name)) continue;
    added.push_back({{"id", ids[name]}, {"content", name}, {"special", true}, {"lstrip", name == "<mask>"}});
  }
  const json bytes{
      {"type", "ByteLevel"},
      {"add_prefix_space", optional_json(model, "tokenizer_config.json").value("add_prefix_space", false)}};
  return json{{"added_tokens", added},
              {"pre_tokenizer", bytes},
              {"decoder", bytes},
              {"model", {{"type", "BPE"}, {"vocab", std::move(ids)}, {"merges", merges}}}}
      .dump();
}

}  // namespace zoo::nmt

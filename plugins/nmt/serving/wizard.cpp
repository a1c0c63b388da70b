#include "plugins/nmt/serving/wizard.h"

#include "zoo/error.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

using nlohmann::json;

Response answer_translations(const records::Batch& results) {
  json all = json::array();
  for (std::size_t row = 0; row < results.size(); ++row) {
    all.push_back(results[row]["n_best"].to<json>());
    if (const json flags = results[row]["flags"].to<json>(); !flags.empty()) {
      all.back().front()["flags"] = flags;
    }
  }
  return {json{{"tgt", all}}.dump(-1, ' ', false, json::error_handler_t::replace)};
}

}  // namespace

Query read_wizard_request(const json& body) {
  if (!body["src"].is_array()) throw InputError(R"(expected JSON such as {"src": [{"text": "Hello."}]}.)");
  Query query{.options = settings_in(body), .answer = answer_translations};
  std::string& lines = query.inputs["source"];
  for (const json& source : body["src"]) {
    if (!source.is_object() || source.size() != 1 || !source.contains("text") ||
        !source["text"].is_string()) {
      throw InputError(R"(src: expected each item to be {"text": "..."} and no more.)");
    }
    lines += tidy(source["text"].get_ref<const std::string&>()) + '\n';
  }
  return query;
}

Fields settings_in(const json& body) {
  Fields settings;
  if (!body.contains("options")) return settings;
  for (const auto& [key, value] : body["options"].items()) {
    // No translation depends on its batch, so any size is honoured.
    if (key == "max_batch_size" && value.is_number_unsigned()) continue;
    if (key.find('.') == std::string::npos || value.is_structured()) {
      throw InputError(
          "options: only max_batch_size is known, a whole number, and settings such as decode.beam_size.");
    }
    settings[key] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  return settings;
}

}  // namespace zoo::nmt

#include "plugins/nmt/routes.h"

#include <nlohmann/json.hpp>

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

Query read_translation(const Request& request) {
  const json body = json::parse(request.body, nullptr, /*allow_exceptions=*/false);
  if (!body.is_object() || !body.contains("src") || !body["src"].is_array()) {
    throw InputError(R"(expected JSON such as {"src": [{"text": "Hello."}]}.)");
  }
  Query query{.answer = answer_translations};
  const json options = body.value("options", json::object());
  for (const auto& [key, value] : options.items()) {
    // No translation depends on its batch, so any size is honoured.
    if (key == "max_batch_size" && value.is_number_unsigned()) continue;
    if (key.find('.') == std::string::npos || value.is_structured()) {
      throw InputError(
          "options: only max_batch_size is known, a whole number, and settings such as decode.beam_size.");
    }
    query.options[key] = value.is_string() ? value.get<std::string>() : value.dump();
  }

  std::string lines;
  for (const json& source : body["src"]) {
    if (!source.is_object() || source.size() != 1 || !source.contains("text") ||
        !source["text"].is_string()) {
      throw InputError(R"(src: expected each item to be {"text": "..."} and no more.)");
    }
    lines += tidy(source["text"].get_ref<const std::string&>()) + '\n';
  }
  query.inputs["source"] = lines;
  return query;
}

Query read_status(const Request& /*request*/) {
  return {.respond = [](const std::string& /*written*/) { return Response{R"({"status":"ready"})"}; }};
}

}  // namespace

std::vector<Route> wizard_routes() {
  using records::Field;
  using records::Type;
  const Field candidates = Field::list("item", {{"text"}, {"score", Type::Real}});
  return {{"POST",
           "/translate",
           read_translation,
           "Translates, by nmt-wizard's protocol.",
           {Field::list("src", {{"text"}}), Field::optional("model", Type::Text),
            Field::optional("options", Type::Struct)},
           {{"tgt", Type::List, {candidates}}}},
          {"GET", "/status", read_status, "Says that the translator is ready.", {}, {{"status"}}}};
}

}  // namespace zoo::nmt

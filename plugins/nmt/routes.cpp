#include "plugins/nmt/routes.h"

#include <nlohmann/json.hpp>

#include "zoo/error.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

using nlohmann::json;

Response answer_translations(const std::string& written) {
  json all = json::array();
  for (const std::string& line : split(written, '\n')) {
    if (line.empty()) continue;
    const json result = json::parse(line);
    all.push_back(result.at("n_best"));
    if (!result.at("flags").empty()) all.back().front()["flags"] = result["flags"];
  }
  return {json{{"tgt", all}}.dump()};
}

Query read_translation(const Request& request) {
  const json body = json::parse(request.body, nullptr, /*allow_exceptions=*/false);
  if (!body.is_object() || !body.contains("src") || !body["src"].is_array()) {
    throw InputError(R"(expected JSON such as {"src": [{"text": "Hello."}]}.)");
  }
  const json none = json::object();
  const json& options = body.contains("options") ? body["options"] : none;
  // No translation depends on its batch, so any size is honoured.
  const bool are_known =
      options.is_object() && (options.empty() || (options.size() == 1 && options.contains("max_batch_size") &&
                                                  options.front().is_number_unsigned()));
  if (!are_known) throw InputError("options: only max_batch_size is known, and it is a whole number.");

  std::string lines;
  for (const json& source : body["src"]) {
    if (!source.is_object() || source.size() != 1 || !source.contains("text") ||
        !source["text"].is_string()) {
      throw InputError(R"(src: expected each item to be {"text": "..."} and no more.)");
    }
    lines += tidy(source["text"].get_ref<const std::string&>()) + '\n';
  }
  return {.inputs = {{"source", lines}}, .respond = answer_translations};
}

Query read_status(const Request& /*request*/) {
  return {.respond = [](const std::string& /*written*/) { return Response{R"({"status":"ready"})"}; }};
}

}  // namespace

std::vector<Route> wizard_routes() {
  return {{"POST", "/translate", read_translation}, {"GET", "/status", read_status}};
}

}  // namespace zoo::nmt

#include "tools/serve/libre_translate.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>
#include <utility>

#include "core/base/json.h"
#include "tools/serve/uploads.h"
#include "zoo/text.h"

namespace zoo::serve::libre {
namespace {

constexpr const char* text_path = "/translate";
constexpr const char* file_path = "/translate_file";
constexpr std::size_t max_bytes_before_key = std::size_t{4} << 20U;

/// As the client has called it, also through a proxy.
std::string own_address(const HttpRequest& request) {
  const std::string host = request.header("host");
  return host.empty() ? ""
                      : cat(request.header("x-forwarded-proto") == "https" ? "https" : "http", "://", host);
}

bool has_route(const std::string& path) {
  return path == text_path || path == file_path;
}

}  // namespace

bool is_asked(const HttpRequest& request) {
  // Within a JSON string, the quotes would be escaped.
  const bool is_wizards = !brings_form(request) && request.body.find(R"("src")") != std::string::npos;
  return has_route(request.path) && !is_wizards;
}

bool may_bring_key(const HttpRequest& request) {
  const std::string length = request.header("content-length");
  std::size_t bytes = SIZE_MAX;
  std::from_chars(length.data(), length.data() + length.size(), bytes);
  return has_route(request.path) && bytes <= max_bytes_before_key &&
         !request.headers.contains("transfer-encoding");
}

ServedModel& model_for(const HttpRequest& request, const std::vector<ServedModel*>& models) {
  Request trial{.form = fields_of(request, {"source", "target"})};
  trial.form["q"] = "";
  std::vector<ServedModel*> able;
  std::vector<std::string> refusals;
  for (ServedModel* model : models) {
    try {
      if (const Route* route = model->route(text_path)) route->read(trial);
      able.push_back(model);
    } catch (const InputError& error) {
      refusals.push_back(cat(model->name(), ": ", error.what()));
    }
  }
  if (able.empty()) throw InputError(join(refusals, " "));
  if (able.size() > 1 && trial.form["source"] == "auto") {
    throw InputError("source: no language is detected, and several models write that target. Give its code.");
  }
  return *able[0];
}

Response list_languages(const std::vector<ServedModel*>& models) {
  std::map<std::string, std::pair<std::string, std::set<std::string>>> languages;
  for (const ServedModel* model : models) {
    for (const Json& language : Json::parse(model->route(languages_path)->read({}).respond("").body)) {
      auto& [name, targets] = languages[language.at("code").get<std::string>()];
      name = language.at("name").get<std::string>();
      targets.merge(language.at("targets").get<std::set<std::string>>());
    }
  }
  Json list = Json::array();
  for (const auto& [code, language] : languages) {
    list.push_back({{"code", code}, {"name", language.first}, {"targets", language.second}});
  }
  return {to_text(list)};
}

Reply reply_for(const HttpRequest& request, Reply reply, Downloads& downloads) {
  reply.answer = [answer = std::move(reply.answer), &downloads, address = own_address(request),
                  is_file = request.path == file_path, name = file_name_in(request)](Response response) {
    if (response.status != 200) {
      Json body = Json::parse(response.body);
      body["error"] = Json(body["message"]);
      response.body = to_text(body);
    } else if (is_file) {
      response = {to_text({{"translatedFileUrl", address + downloads.add(name, std::move(response.body))}})};
    }
    answer(std::move(response));
  };
  return reply;
}

}  // namespace zoo::serve::libre

#include "tools/serve/service.h"

#include <algorithm>

#include "core/base/budget.h"
#include "core/records/describe.h"
#include "tools/serve/json_body.h"
#include "tools/serve/libre_translate.h"
#include "tools/serve/openapi.h"
#include "tools/serve/page.h"
#include "tools/serve/uploads.h"
#include "zoo/text.h"

namespace zoo::serve {
namespace {

constexpr std::size_t max_download_bytes = std::size_t{256} << 20U;

Route at_once(std::string path, std::function<Response()> respond) {
  return {"GET", std::move(path), [own = std::move(respond)](const Request& /*request*/) {
            return Query{.respond = [own](const std::string& /*written*/) { return own(); }};
          }};
}

/// JSON Lines become a list, without being parsed again.
Response answer_prediction(std::string written, const std::string& extension,
                           const std::vector<std::string>& warnings) {
  if (extension != ".jsonl") return {to_text({{"output", written}, {"warnings", warnings}})};
  if (!written.empty()) written.pop_back();
  std::ranges::replace(written, '\n', ',');
  return {cat(R"({"predictions":[)", written, R"(],"warnings":)",
              Json(warnings).dump(-1, ' ', false, Json::error_handler_t::replace), "}\n")};
}

bool is_download(const HttpRequest& request) {
  return request.path.starts_with(Downloads::folder) && (request.method == "GET" || request.method == "HEAD");
}

Response needs_token() {
  return error_response(401, "this needs the header 'Authorization: Bearer TOKEN'.");
}

Json inputs_json(const ServedModel& model) {
  Json inputs = Json::array();
  for (const records::Field& input : model.schemas().inputs) {
    inputs.push_back({{"name", input.name}, {"is_text", input.type != records::Type::Bytes}});
  }
  return inputs;
}

Order order_for(HttpRequest request, Reply reply, const ServedModel& model) {
  const Route* const route = model.route(request.path);
  auto is_abandoned = request.is_abandoned;
  auto read = [&model, route, own = std::move(request)](std::vector<std::string>& warnings) mutable {
    if (route != nullptr) {
      require_modest_json(own.body);
      return route->read(read_request(std::move(own), *route));
    }
    Query query = read_prediction(std::move(own), model.recipe().family->spec, model.name());
    query.respond = [&warnings, extension = query.extension](const std::string& written) {
      return answer_prediction(written, extension, std::exchange(warnings, {}));
    };
    return query;
  };
  return {std::move(read), std::move(reply), std::move(is_abandoned), /*shows_partial=*/route == nullptr};
}

}  // namespace

Service::Service(ServedModels& models, Access access, std::size_t max_queue)
    : _models(models),
      _routes{{"POST", "/predict", nullptr},
              {"GET", "/health", nullptr},
              at_once("/v1/models", [this] { return list_models(); }),
              at_once("/openapi.json",
                      [this] { return Response{to_text(describe_api(_models, _access.needs_token()))}; }),
              at_once("/metrics",
                      [this] { return Response{_meters.text(_models), "text/plain; version=0.0.4"}; }),
              at_once("/", [] { return Response{std::string(trial_page), "text/html; charset=utf-8"}; })},
      _access(std::move(access)),
      _max_queue(max_queue),
      _downloads(std::min(max_download_bytes, spare_memory() / 8)) {
  for (const ServedModel& model : models) {
    std::ranges::copy_if(model.routes(), std::back_inserter(_routes),
                         [&](const Route& route) { return find(route.path) == nullptr; });
  }
}

const Route* Service::find(const std::string& path) const {
  const auto found = std::ranges::find(_routes, path, &Route::path);
  return found == _routes.end() ? nullptr : &*found;
}

std::string Service::describe() const {
  std::vector<std::string> names;
  names.reserve(_routes.size());
  for (const Route& route : _routes) names.push_back(cat(route.method, ' ', route.path));
  return join(names);
}

Response Service::health(const HttpRequest& request) const {
  Json health{{"status", "ready"}, {"needs_token", _access.needs_token()}};
  if (!_access.is_authorised(request)) return {to_text(health)};
  health.update({{"model", _models[0].recipe().name}, {"inputs", inputs_json(_models[0])}});
  if (_models.size() == 1) return {to_text(health)};
  for (const ServedModel& model : _models) {
    health["models"].push_back({{"model", model.name()}, {"inputs", inputs_json(model)}});
  }
  return {to_text(health)};
}

Response Service::list_models() const {
  Json data = Json::array();
  for (const ServedModel& model : _models) {
    data.push_back({{"id", model.name()},
                    {"object", "model"},
                    {"created", _started},
                    {"owned_by", "zoo"},
                    {"family", model.recipe().family->spec.name},
                    {"inputs", records::schema_json(model.schemas().inputs)},
                    {"results", records::schema_json(model.schemas().results)}});
  }
  return {to_text({{"object", "list"}, {"data", data}})};
}

std::vector<ServedModel*> Service::models_at(const std::string& path) const {
  std::vector<ServedModel*> offering;
  for (ServedModel& model : _models) {
    if (path == "/predict" || model.route(path) != nullptr) offering.push_back(&model);
  }
  return offering;
}

std::variant<ServedModel*, Response> Service::choose_model(const HttpRequest& request) const {
  // Other servers' clients must name a model, and a server of one takes whatever they call it.
  if (_models.size() == 1 && request.query.empty()) return &_models[0];
  const std::vector<ServedModel*> offering = models_at(request.path);
  std::string named;
  try {
    named = model_named_by(request);
    if (named.empty() && offering.size() == 1) return offering[0];
    if (named.empty() && libre::is_asked(request)) return &libre::model_for(request, offering);
  } catch (const InputError& error) {
    return error_response(400, error.what());
  }
  std::vector<std::string> names;
  for (ServedModel* model : offering) {
    if (model->name() == named) return model;
    names.push_back(model->name());
  }
  if (named.empty()) return error_response(400, cat("'model' is missing. Give one of ", join(names), '.'));
  return error_response(404, cat(request.path, " has no model ", quote(named), '.',
                                 did_you_mean(named, names), " It has ", join(names), '.'));
}

bool Service::is_let_in(const HttpRequest& request) const {
  try {
    return _access.is_authorised(request) || _access.is_token(fields_of(request, {"api_key"})["api_key"]);
  } catch (const InputError&) {
    return false;
  }
}

Response Service::download(const std::string& path) {
  std::optional<std::string> content = _downloads.find(path);
  if (!content) return error_response(404, "there is no such file, or no longer. Translate it again.");
  return {*std::move(content), "application/octet-stream"};
}

Response Service::queue_is_full() const {
  return error_response(503, cat("the queue is full (--queue ", _max_queue, "). Try again."));
}

std::optional<Response> Service::screen(const HttpRequest& request) {
  if (std::optional<Response> refusal = _access.refuse_foreign(request)) return refusal;
  // A browser's preflight never bears the token.
  if (request.method == "OPTIONS") return Response{"", "text/plain", 204};
  if (is_download(request)) return std::nullopt;  // Its address is the secret.
  const bool is_open =
      request.path == "/health" || request.path == "/" || request.path == libre::languages_path;
  if (!is_open && !_access.is_authorised(request) && !libre::may_bring_key(request)) return needs_token();
  const Route* route = find(request.path);
  if (route == nullptr) {
    return error_response(404, cat("there is no ", quote(request.path), ". There are ", describe(), '.'));
  }
  if (route->method != (request.method == "HEAD" ? "GET" : request.method)) {
    return error_response(405, cat(request.path, " takes ", route->method, '.'));
  }
  const bool only_names_model =
      request.query.starts_with("model=") && request.query.find('&') == std::string::npos;
  if (route->method == "POST" && !request.query.empty() && !only_names_model) {
    return error_response(
        400, "the address has a query, which would have no effect. Put options in the JSON or the form.");
  }
  if (const std::string coding = request.header("content-encoding");
      !coding.empty() && coding != "identity") {
    return error_response(415, cat("the body is compressed with ", quote(coding), ". Send it as it is."));
  }
  const auto is_full = [&](const ServedModel* model) { return model->unanswered() >= _max_queue; };
  if (route->method == "POST" && std::ranges::all_of(models_at(request.path), is_full)) {
    return queue_is_full();
  }
  return std::nullopt;
}

void Service::handle(HttpRequest request, Reply reply) {
  if (is_download(request)) {
    reply.answer(download(request.path));
    return;
  }
  const Route& route = *find(request.path);
  if (route.path == libre::languages_path) {
    reply.answer(libre::list_languages(models_at(route.path)));
    return;
  }
  if (route.method == "GET") {
    reply.answer(route.read ? route.read({}).respond("") : health(request));
    return;
  }
  if (libre::is_asked(request)) reply = libre::reply_for(request, std::move(reply), _downloads);
  if (!is_let_in(request)) {
    reply.answer(needs_token());
    return;
  }
  std::variant<ServedModel*, Response> choice = choose_model(request);
  if (auto* refusal = std::get_if<Response>(&choice)) {
    reply.answer(std::move(*refusal));
    return;
  }
  ServedModel& model = *std::get<ServedModel*>(choice);
  if (model.unanswered() >= _max_queue) {
    reply.answer(queue_is_full());
    return;
  }
  model.submit(order_for(std::move(request), std::move(reply), model));
}

Fields Service::headers_for(const HttpRequest& request, unsigned status) const {
  Fields headers = _access.cors_headers(request);
  headers.insert({{"Cache-Control", "no-store"},
                  {"Content-Security-Policy", "frame-ancestors 'none'"},
                  {"X-Content-Type-Options", "nosniff"}});
  if (status == 200 && is_download(request)) headers["Content-Disposition"] = "attachment";
  if (status == 401) headers["WWW-Authenticate"] = "Bearer";
  if (const Route* route = find(request.path); route != nullptr && status == 405) {
    headers["Allow"] = route->method;
  }
  if (status == 503) headers["Retry-After"] = "1";
  return headers;
}

void Service::note_answer(const std::string& path, unsigned status, double seconds) {
  _meters.note_answer(find(path) != nullptr ? path : "other", status, seconds);
}

}  // namespace zoo::serve

#include "tools/serve/service.h"

#include <algorithm>

#include "tools/serve/json_body.h"
#include "tools/serve/page.h"
#include "tools/serve/uploads.h"
#include "zoo/text.h"

namespace zoo::serve {
namespace {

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

}  // namespace

Service::Service(const Recipe& recipe, std::vector<Route> routes, Batcher& batcher, Access access,
                 std::size_t max_queue)
    : _recipe(recipe),
      _routes{{"POST", "/predict", nullptr},
              {"GET", "/health", nullptr},
              at_once("/metrics",
                      [this] { return Response{_meters.text(_batcher), "text/plain; version=0.0.4"}; }),
              at_once("/", [] { return Response{std::string(trial_page), "text/html; charset=utf-8"}; })},
      _batcher(batcher),
      _access(std::move(access)),
      _max_queue(max_queue) {
  std::ranges::move(routes, std::back_inserter(_routes));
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
  Json inputs = Json::array();
  for (const InputSpec& input : uploadable_inputs(_recipe.family->spec)) {
    inputs.push_back({{"name", input.name}, {"is_text", input.upload != InputSpec::Upload::Bytes}});
  }
  health.update({{"model", _recipe.name}, {"inputs", inputs}});
  return {to_text(health)};
}

std::optional<Response> Service::refusal_if_full() const {
  if (_batcher.unanswered() < _max_queue) return std::nullopt;
  return error_response(503, cat("the queue is full (--queue ", _max_queue, "). Try again."));
}

std::optional<Response> Service::screen(const HttpRequest& request) {
  if (std::optional<Response> refusal = _access.refuse_foreign(request)) return refusal;
  // A browser's preflight never bears the token.
  if (request.method == "OPTIONS") return Response{"", "text/plain", 204};
  if (request.path != "/health" && request.path != "/" && !_access.is_authorised(request)) {
    return error_response(401, "this needs the header 'Authorization: Bearer TOKEN'.");
  }
  const Route* route = find(request.path);
  if (route == nullptr) {
    return error_response(404, cat("there is no ", quote(request.path), ". There are ", describe(), '.'));
  }
  if (route->method != (request.method == "HEAD" ? "GET" : request.method)) {
    return error_response(405, cat(request.path, " takes ", route->method, '.'));
  }
  if (route->method == "POST" && request.has_query) {
    return error_response(
        400, "the address has a query, which would have no effect. Put options in the JSON or the form.");
  }
  if (const std::string coding = request.header("content-encoding");
      !coding.empty() && coding != "identity") {
    return error_response(415, cat("the body is compressed with ", quote(coding), ". Send it as it is."));
  }
  return route->method == "POST" ? refusal_if_full() : std::nullopt;
}

void Service::handle(HttpRequest request, Reply reply) {
  const Route& route = *find(request.path);
  if (route.method == "GET") {
    reply(route.read ? route.read({}).respond("") : health(request));
    return;
  }
  if (std::optional<Response> refusal = refusal_if_full()) {
    reply(*std::move(refusal));
    return;
  }
  auto is_abandoned = request.is_abandoned;
  auto read = [this, &route, own = std::move(request)](std::vector<std::string>& warnings) mutable {
    if (route.read) {
      require_modest_json(own.body);
      return route.read(read_request(std::move(own)));
    }
    Query query = read_prediction(std::move(own), _recipe.family->spec);
    query.respond = [&warnings, extension = query.extension](const std::string& written) {
      return answer_prediction(written, extension, std::exchange(warnings, {}));
    };
    return query;
  };
  _batcher.submit(
      {std::move(read), std::move(reply), std::move(is_abandoned), /*shows_partial=*/!route.read});
}

Fields Service::headers_for(const HttpRequest& request, unsigned status) const {
  Fields headers = _access.cors_headers(request);
  headers.insert({{"Cache-Control", "no-store"},
                  {"Content-Security-Policy", "frame-ancestors 'none'"},
                  {"X-Content-Type-Options", "nosniff"}});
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

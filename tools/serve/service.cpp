#include "tools/serve/service.h"

#include <nettle/memops.h>

#include <algorithm>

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

/// In a time that does not tell how much of it was right.
bool bears_token(const std::string& authorization, const std::string& token) {
  constexpr std::string_view scheme = "bearer ";
  return authorization.size() == scheme.size() + token.size() &&
         fold(authorization.substr(0, scheme.size() - 1)) == trim(scheme) &&
         memeql_sec(&authorization[scheme.size()], token.data(), token.size()) != 0;
}

}  // namespace

Service::Service(const Recipe& recipe, std::vector<Route> routes, Batcher& batcher, std::string token,
                 std::size_t max_queue)
    : _recipe(recipe),
      _routes{{"POST", "/predict", nullptr},
              at_once("/health", [this] { return health(); }),
              at_once("/metrics",
                      [this] { return Response{_meters.text(_batcher), "text/plain; version=0.0.4"}; }),
              at_once("/", [] { return Response{std::string(trial_page), "text/html; charset=utf-8"}; })},
      _batcher(batcher),
      _token(std::move(token)),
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

Response Service::health() const {
  Json inputs = Json::array();
  for (const InputSpec& input : uploadable_inputs(_recipe.family->spec)) {
    inputs.push_back({{"name", input.name}, {"is_text", input.upload != InputSpec::Upload::Bytes}});
  }
  return {to_text(
      {{"status", "ready"}, {"model", _recipe.name}, {"inputs", inputs}, {"needs_token", !_token.empty()}})};
}

std::optional<Response> Service::refusal_if_full() const {
  if (_batcher.unanswered() < _max_queue) return std::nullopt;
  return error_response(503, cat("the queue is full (--queue ", _max_queue, "). Try again."));
}

std::optional<Response> Service::screen(const HttpRequest& request) {
  const bool is_open = _token.empty() || request.path == "/health" || request.path == "/";
  if (!is_open && !bears_token(request.authorization, _token)) {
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
  return route->method == "POST" ? refusal_if_full() : std::nullopt;
}

void Service::handle(HttpRequest request, Reply reply) {
  const Route& route = *find(request.path);
  if (route.method == "GET") {
    reply(route.read({}).respond(""));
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
  _batcher.submit({std::move(read), std::move(reply), std::move(is_abandoned)});
}

void Service::note_answer(const std::string& path, unsigned status, double seconds) {
  _meters.note_answer(find(path) != nullptr ? path : "other", status, seconds);
}

}  // namespace zoo::serve

#include "core/oci/repository.h"

#include <algorithm>

#include "core/base/format.h"
#include "core/io/shallow_json.h"
#include "core/store/artifact.h"
#include "zoo/error.h"
#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo::oci {
namespace {

/// A registry calls a manifest unknown unless its type is among these.
constexpr const char* accepted_types =
    "Accept: application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json, "
    "application/vnd.docker.distribution.manifest.v2+json, "
    "application/vnd.docker.distribution.manifest.list.v2+json";

/// From `Bearer realm="...",service="..."`.
std::string parameter_of(const std::string& challenge, const char* name) {
  const std::string text = printable(challenge);
  const auto found = Pattern(cat(R"((?i)[ ,])", name, R"(=(?:"\K[^"]*|\K[^", ]*))")).find_all(text);
  return found.empty() ? "" : std::string(found[0]);
}

/// What the registry says in the body of an error, behind a colon; or "".
std::string reason_in(const HttpAnswer& answer) {
  try {
    return ": " +
           shorten(
               printable(parse_shallow_json(answer.body).at("errors").at(0).at("message").get<std::string>()),
               200);
  } catch (const Json::exception&) {
    return "";
  }
}

}  // namespace

Repository::Repository(ModelName name, Access access, bool is_plain)
    : _name(std::move(name)), _path(_name.path) {
  if (_name.host.empty()) {
    throw InputError(cat(_name.text(), " names no registry. Put its host first, as in registry.example.com/",
                         _name.text(), '.'));
  }
  if (!_name.digest.empty() && !is_digest(_name.digest)) {
    throw InputError("a registry needs the whole digest.");
  }
  const bool is_docker_hub = _name.host == "docker.io";
  const std::string host = is_docker_hub ? "registry-1.docker.io" : _name.host;
  if (is_docker_hub && _path.find('/') == std::string::npos) _path.insert(0, "library/");
  _scopes = {cat("repository:", _path, access == Access::Push ? ":pull,push" : ":pull")};

  _origin = "https://" + host;
  if (is_plain || (is_loopback(_origin) && zoo::send({.address = _origin + "/v2/"}).lacks_tls)) {
    _origin = "http://" + host;
  }
}

std::string Repository::address_of(const std::string& path) const {
  return cat(_origin, "/v2/", _path, '/', path);
}

void Repository::add_source(const std::string& path) {
  if (_scopes.insert(cat("repository:", path, ":pull")).second && _authorization.starts_with("Bearer")) {
    _authorization.clear();
  }
}

HttpAnswer Repository::send_once(HttpRequest request) {
  const auto attempt = [&] {
    // The registry may name another host for an upload.
    request.authorization = is_same_origin(request.address, _origin) ? _authorization : "";
    return zoo::send(request);
  };
  HttpAnswer answer = attempt();
  if (answer.status == 401 && is_same_origin(answer.address, _origin) && log_in(answer)) return attempt();
  return answer;
}

HttpAnswer Repository::send(const HttpRequest& request) {
  HttpAnswer answer = send_once(request);
  for (Backoff backoff; backoff.wait_after(answer);) answer = send_once(request);
  return answer;
}

std::optional<std::string> Repository::find_manifest() {
  const HttpAnswer answer =
      send({.address = address_of("manifests/" + (_name.digest.empty() ? _name.tag : _name.digest)),
            .headers = {accepted_types}});
  if (answer.status == 404) return std::nullopt;
  if (!answer.is_success()) fail("look up the model", answer);
  const std::string promised = _name.digest.empty() ? answer.header("docker-content-digest") : _name.digest;
  if (is_digest(promised) && promised != Blob::of(answer.body).digest) {
    throw std::runtime_error(
        cat(_name.text(), ": the registry sent a manifest that does not have its digest."));
  }
  return answer.body;
}

void Repository::fail(const std::string& action, const HttpAnswer& answer) const {
  const std::string message =
      cat(_name.text(), ": cannot ", action, " (", answer.describe(), reason_in(answer), ").");
  if (answer.status == 401 || answer.status == 403) {
    throw InputError(cat(message,
                         _credentials && !_credentials->empty()
                             ? " The stored credentials are wrong, or do not allow that."
                             : " No credentials are stored for it.",
                         " Check the name, or run: docker login ", _name.host));
  }
  if (answer.lacks_tls) throw std::runtime_error(message + " If the registry has no TLS, add --plain-http.");
  throw std::runtime_error(
      cat(message, answer.is_transient() ? " Run the command again, and it goes on from there." : ""));
}

bool Repository::log_in(const HttpAnswer& refusal) {
  if (!_credentials) _credentials = docker_credentials(_name.host);
  const std::string challenge = refusal.header("www-authenticate");
  if (fold(challenge).starts_with("bearer")) {
    _authorization = "Bearer " + fetch_token(challenge);
    return true;
  }
  return !_credentials->empty() && std::exchange(_authorization, _credentials->basic()).empty();
}

std::string Repository::fetch_token(const std::string& challenge) {
  const Credentials credentials = _credentials.value_or(Credentials());
  const std::string realm = parameter_of(challenge, "realm");
  const bool may_be_plain = _origin.starts_with("http:") && (is_loopback(realm) || !is_loopback(_origin));
  if (!realm.starts_with("https://") && !(realm.starts_with("http://") && may_be_plain)) {
    throw InputError(
        cat(_name.host, " asks to log in at ", quote(realm), ", which is not an https address."));
  }

  HttpRequest request{.address = realm};
  std::string fields = query_field("service", parameter_of(challenge, "service"));
  if (credentials.identity_token.empty()) {
    for (const std::string& scope : _scopes) fields += '&' + query_field("scope", scope);
    request.address = with_query(realm, fields);
    if (!credentials.empty()) request.authorization = credentials.basic();
  } else {
    request.method = "POST";
    request.headers = {"Content-Type: application/x-www-form-urlencoded"};
    request.body = FilePart::in_memory(
        cat(fields, '&', query_field("scope", join({_scopes.begin(), _scopes.end()}, " ")),
            "&grant_type=refresh_token&client_id=zoo&",
            query_field("refresh_token", credentials.identity_token)),
        "the request for a token");
  }
  const auto stays = [&](const HttpAnswer& moved) { return is_same_origin(moved.location(), realm); };
  HttpAnswer answer = zoo::send(request, stays);
  for (Backoff backoff; backoff.wait_after(answer);) answer = zoo::send(request, stays);
  if (!answer.is_success()) fail("log in", answer);
  try {
    const Json granted = parse_shallow_json(answer.body);
    return granted.at(granted.contains("token") ? "token" : "access_token");
  } catch (const Json::exception&) {
    fail("log in", {.failure = "the answer holds no token", .is_final = true});
  }
}

}  // namespace zoo::oci

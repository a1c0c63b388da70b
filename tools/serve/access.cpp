#include "tools/serve/access.h"

#include <nettle/memops.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "zoo/error.h"
#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo::serve {
namespace {

using boost::algorithm::to_lower_copy;

constexpr const char* host_form = R"(([a-z0-9_.-]+|\[[0-9a-f:.]+\])(:\d+)?)";

bool has_form(const std::string& text, const std::string& form) {
  return !Pattern(cat('^', form, "\\z")).find_all(text).empty();
}

/// Without the port, which a tunnel or a container may change, and without IPv6's brackets.
std::string host_name(const std::string& header) {
  return to_lower_copy(header.starts_with('[') ? header.substr(1, header.find(']') - 1)
                                               : header.substr(0, header.find(':')));
}

/// As a browser writes it.
std::string plain_origin(const std::string& given) {
  return Pattern("^(?|(http://.*):80|(https://.*):443|(.*?))/?\\z").replace(fold(given), "${1}");
}

}  // namespace

Access::Access(Options options) : _options(std::move(options)) {
  Problems problems;
  if (!is_loopback(_options.address) && !needs_token()) {
    problems.add(cat("--host ", quote(_options.address),
                     " is not a loopback address, so anybody who reaches it could use the model. Set "
                     "ZOO_TOKEN or --token to a secret, such as the output of 'openssl rand -hex 16'."));
  }
  if (std::ranges::any_of(_options.token, [](unsigned char c) { return c <= ' ' || c > '~'; })) {
    problems.add(
        "the token has a blank, a line break or a character outside ASCII, which clients cannot send.");
  }
  for (std::string& host : _options.hosts) {
    if (!has_form(fold(host), host_form)) {
      problems.add(cat("--allow-host: expected a name such as zoo.example.org; found ", quote(host), '.'));
    }
    host = host_name(host);
  }
  for (std::string& origin : _options.origins) {
    origin = plain_origin(origin);
    if (origin == "*" ? !needs_token() : !has_form(origin, cat("[a-z][a-z0-9+.-]*://", host_form))) {
      problems.add(
          cat("--allow-origin: expected one such as http://localhost:5173, or * together with a "
              "token; found ",
              quote(origin), '.'));
    }
  }
  problems.raise();
}

bool Access::allows_host(const std::string& header) const {
  // Browsers always send one. Elsewhere than on loopback, the machine's names are unknown and the token
  // guards.
  if (header.empty() || (_options.hosts.empty() && !is_loopback(_options.address))) return true;
  const std::string name = host_name(header);
  return has_form(to_lower_copy(header), host_form) &&
         (is_loopback(name) || name == _options.address || std::ranges::count(_options.hosts, name) > 0);
}

bool Access::lists_origin(const std::string& origin) const {
  return !origin.empty() && std::ranges::any_of(_options.origins, [&](const std::string& allowed) {
    return allowed == origin || allowed == "*";
  });
}

std::optional<Response> Access::refuse_foreign(const HttpRequest& request) const {
  const std::string host = request.header("host");
  if (!allows_host(host)) {
    return error_response(403, cat("the Host ", quote(host), " is not this server's (--allow-host)."));
  }
  const std::string origin = request.header("origin");
  if (lists_origin(origin)) return std::nullopt;
  if (request.headers.contains("origin") && origin != "http://" + host && origin != "https://" + host) {
    return error_response(403, cat("the Origin ", quote(origin), " is not allowed (--allow-origin)."));
  }
  // A browser sends no Origin for an image, a script or a frame, but says this.
  if (const std::string site = request.header("sec-fetch-site");
      site == "cross-site" || site == "same-site") {
    return error_response(403, "this came from another site's page. Type the address into the browser.");
  }
  return std::nullopt;
}

bool Access::is_authorised(const HttpRequest& request) const {
  constexpr std::string_view scheme = "bearer ";
  const std::string given = request.header("authorization");
  return !needs_token() || (to_lower_copy(given.substr(0, scheme.size())) == scheme &&
                            is_token(std::string_view(given).substr(scheme.size())));
}

bool Access::is_token(std::string_view given) const {
  const std::string& token = _options.token;
  // In a time that does not tell how much of it was right.
  return given.size() == token.size() && memeql_sec(given.data(), token.data(), token.size()) != 0;
}

Fields Access::cors_headers(const HttpRequest& request) const {
  const std::string origin = request.header("origin");
  if (!lists_origin(origin)) return {};
  Fields headers{{"Access-Control-Allow-Origin", origin},
                 {"Access-Control-Expose-Headers", "Retry-After"},
                 {"Vary", "Origin"}};
  if (request.method != "OPTIONS") return headers;
  headers.insert({{"Access-Control-Allow-Methods", "GET, POST"},
                  {"Access-Control-Allow-Headers", request.header("access-control-request-headers")},
                  {"Access-Control-Allow-Private-Network", "true"},
                  {"Access-Control-Max-Age", "600"}});
  return headers;
}

}  // namespace zoo::serve

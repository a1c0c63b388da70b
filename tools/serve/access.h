#pragma once

#include <string_view>
#include <vector>

#include "tools/serve/http_server.h"

namespace zoo::serve {

/// Who may use the server. Any web page can make its visitor's browser call a loopback address, and can read
/// the answer by pointing its own name there. So being local is not enough.
class Access {
 public:
  struct Options {
    std::string address;  ///< Where the server will listen.
    std::string token;    ///< Empty if none is needed.
    std::vector<std::string> hosts;
    std::vector<std::string> origins;
  };

  /// Throws an InputError if the options are malformed, or would leave the server open to others.
  explicit Access(Options options);

  /// A 403 for a request that names a foreign host, or comes from a foreign page.
  std::optional<Response> refuse_foreign(const HttpRequest& request) const;

  bool needs_token() const { return !_options.token.empty(); }
  /// Whether it bears the token, if one is needed.
  bool is_authorised(const HttpRequest& request) const;
  bool is_token(std::string_view given) const;

  /// What lets an allowed page read the answer, or go on after a preflight.
  Fields cors_headers(const HttpRequest& request) const;

 private:
  bool allows_host(const std::string& header) const;
  bool lists_origin(const std::string& origin) const;

  Options _options;
};

}  // namespace zoo::serve

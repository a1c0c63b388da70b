#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

namespace zoo {

struct HttpAnswer {
  long status = 0;      ///< 0 if there was no answer, or it broke off.
  std::string failure;  ///< Why.
  bool is_untrusted = false;
  std::map<std::string, std::string> headers;  ///< By their names in lower case.

  /// "" if it has none of that name.
  std::string header(const std::string& name) const;
  /// Whether asking again may help.
  bool is_transient() const;
  /// The failure, or "HTTP 503".
  std::string describe() const;
};

/// Follows a redirect within the address's own origin, unless the hub describes the file in it.
HttpAnswer hub_head(std::string address);

/// Takes a piece of a body, and whether that body is only the range which was asked for.
using BodySink = std::function<void(std::string_view bytes, bool is_range)>;

/// Asks for the bytes from `first` on. It follows any redirect, and keeps the token from other origins.
HttpAnswer hub_get(const std::string& address, std::uint64_t first, const BodySink& sink);

/// The waits between the attempts at one request.
class Backoff {
 public:
  /// Sleeps, for as long as the answer asks or else for twice the last time. False if there is no use in
  /// another attempt.
  bool wait_after(const HttpAnswer& answer);

 private:
  int _retries = 0;
};

}  // namespace zoo

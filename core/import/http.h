#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/io/file_part.h"

namespace zoo {

/// Takes a piece of a body, and whether that body is only the range which was asked for.
using BodySink = std::function<void(std::string_view bytes, bool is_range)>;

struct HttpRequest {
  std::string method = "GET";
  std::string address;
  std::vector<std::string> headers;  ///< "Name: value"
  std::string authorization;         ///< Sent to the address's own origin, and to no other.
  std::uint64_t first_byte = 0;
  std::optional<FilePart> body;
  std::function<void(std::size_t bytes)> on_sent;
  BodySink sink;              ///< For the body of a 200 or 206. Without one, that is kept in the answer.
  long timeout_seconds = 60;  ///< Of silence.
};

struct HttpAnswer {
  static constexpr std::size_t max_body_bytes = std::size_t{4} << 20U;

  long status = 0;        ///< 0 if there was no answer, or it broke off.
  std::string failure;    ///< Why.
  bool is_final = false;  ///< Whether the failure would only repeat itself.
  bool lacks_tls = false;
  std::string address;                         ///< Where it came from.
  std::map<std::string, std::string> headers;  ///< By their names in lower case.
  std::string body;

  /// "" if it has none of that name.
  std::string header(const std::string& name) const;
  bool is_success() const { return status / 100 == 2; }
  /// Whether asking again may help.
  bool is_transient() const;
  /// The failure, or "HTTP 503".
  std::string describe() const;
  /// The whole address in its Location header, or "".
  std::string location() const;
};

/// Follows redirects, while `follows` lets it. It goes to no other protocol, and from TLS only to TLS.
HttpAnswer send(HttpRequest request, const std::function<bool(const HttpAnswer&)>& follows = nullptr);

/// Whether the two have the same scheme, host and port.
bool is_same_origin(const std::string& address, const std::string& other);
bool is_loopback(const std::string& address);
/// "name=value", fit for a query or a form.
std::string query_field(const std::string& name, const std::string& value);
std::string with_query(const std::string& address, const std::string& fields);

/// The waits between the attempts at one request.
class Backoff {
 public:
  /// `bytes` is how much of a transfer had arrived before the first attempt.
  explicit Backoff(std::uint64_t bytes = 0) : _most_bytes(bytes) {}

  /// A transfer that has come further than ever gets all its attempts again.
  void note_progress(std::uint64_t bytes);

  /// Sleeps, for as long as the answer asks or else for twice the last time. False if there is no use in
  /// another attempt.
  bool wait_after(const HttpAnswer& answer);

 private:
  int _retries = 0;
  std::uint64_t _most_bytes;
};

}  // namespace zoo

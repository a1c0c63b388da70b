#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "zoo/route.h"

namespace zoo::serve {

struct HttpRequest {
  std::string method;
  std::string path;  ///< Without its query.
  Fields headers;    ///< By their names in lower case. The values of a repeated one are joined by commas.
  std::string query;
  std::string body;
  /// Becomes true if the client leaves before its answer.
  std::shared_ptr<std::atomic<bool>> is_abandoned;

  /// "" if it has none of that name.
  std::string header(std::string_view name) const;
};

inline constexpr const char* event_stream_type = "text/event-stream";

/// The way back to a client, for any one thread.
struct Reply {
  /// Call it once, and last. After events, its body is the last of them, and an error becomes one.
  std::function<void(Response)> answer;
  /// Sends server-sent events ahead of the answer, whose status is then 200.
  std::function<void(std::string events)> send_events;
};

/// The JSON that OpenAI's clients and nmt-wizard's both understand.
Response error_response(unsigned status, const std::string& message);

/// Whether it is localhost, or an IP address that only this machine can reach.
bool is_loopback(const std::string& host);

/// All of these are called on the server's one thread, so they must not wait.
class HttpHandler {
 public:
  virtual ~HttpHandler() = default;

  /// Sees a request before its body is read, and may refuse it.
  virtual std::optional<Response> screen(const HttpRequest& request) = 0;
  virtual void handle(HttpRequest request, Reply reply) = 0;
  /// To add to its answer, whatever that is.
  virtual Fields headers_for(const HttpRequest& request, unsigned status) const = 0;
  /// `seconds` count from the request's header.
  virtual void note_answer(const std::string& path, unsigned status, double seconds) = 0;
};

/// HTTP/1.1 on one thread, which no client can hold up.
class HttpServer {
 public:
  struct Options {
    std::string host;
    unsigned short port = 0;
    std::size_t max_body = 0;
    std::size_t max_bodies = 0;  ///< In bytes, of all the requests that are not yet answered.
    double timeout = 0;          ///< For a header to arrive, for a body, and for an answer to be taken.
  };

  /// Listens at once. Throws an InputError if it cannot.
  HttpServer(const Options& options, HttpHandler& handler);
  ~HttpServer();

  /// "http://127.0.0.1:8000"
  std::string address() const;

  /// Takes no new connection, and answers the requests that have begun.
  void drain();
  bool has_ended() const;

 private:
  class Connection;
  struct State;
  std::unique_ptr<State> _state;
};

}  // namespace zoo::serve

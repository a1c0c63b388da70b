#include "tools/serve/http_server.h"

// Boost 1.74's Asio uses std::exchange without including this.
#include <utility>

#include <atomic>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http.hpp>
#include <set>
#include <thread>

#include "core/base/clock.h"
#include "core/base/format.h"
#include "core/base/json.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/text.h"

namespace zoo::serve {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;
using Tcp = asio::ip::tcp;

constexpr std::size_t max_connections = 512;
constexpr std::uint32_t max_header_bytes = 16U << 10U;
constexpr std::chrono::seconds linger{2};

std::string numeric_host(const std::string& host) {
  return host == "localhost" ? "127.0.0.1" : host;
}

}  // namespace

struct HttpServer::State {
  Options options;
  HttpHandler& handler;
  std::set<Connection*> connections;
  std::size_t body_bytes = 0;
  bool is_draining = false;
  std::atomic<bool> has_ended = false;
  asio::io_context context{1};
  Tcp::acceptor acceptor{context};
  Tcp::endpoint endpoint;
  asio::steady_timer pause{context};
  std::jthread thread;

  void accept();
};

/// It lives for as long as some operation, or the Reply, refers to it.
class HttpServer::Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(State& server, Tcp::socket socket) : _server(server), _stream(std::move(socket)) {
    server.connections.insert(this);
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    _server.body_bytes -= _reserved;
    _server.connections.erase(this);
  }

  void read_header() {
    _server.body_bytes -= std::exchange(_reserved, 0);
    _parser = std::make_unique<http::request_parser<http::string_body>>();
    _parser->header_limit(max_header_bytes);
    _parser->body_limit(UINT64_MAX);
    _request = {};
    _is_idle = true;
    start_clock();
    http::async_read_header(_stream, _buffer, *_parser, then(&Connection::screen));
  }

  bool close_if_idle() {
    error_code ignored;
    const bool is_closed = _is_idle && _buffer.size() == 0 && _stream.socket().available(ignored) == 0;
    if (is_closed) _stream.close();
    _is_idle = _is_idle && !is_closed;
    return is_closed;
  }

 private:
  using Step = void (Connection::*)(const error_code&);

  /// An answer that is sent as it comes.
  struct Events {
    bool have_begun = false;
    bool have_ended = false;
    std::string under_way;
    std::string waiting;
  };

  std::function<void(const error_code&, std::size_t)> then(Step step) {
    return [self = shared_from_this(), step](const error_code& error, std::size_t /*bytes*/) {
      (*self.*step)(error);
    };
  }

  void start_clock() {
    _stream.expires_after(
        std::chrono::milliseconds(static_cast<std::int64_t>(1000 * _server.options.timeout)));
  }

  HttpRequest header_of_request() const {
    const auto& message = _parser->get();
    const std::string target(message.target());
    HttpRequest request{std::string(message.method_string()), target.substr(0, target.find('?'))};
    request.query = target.substr(std::min(request.path.size() + 1, target.size()));
    for (const auto& field : message) {
      const auto [entry, is_new] =
          request.headers.try_emplace(boost::algorithm::to_lower_copy(std::string(field.name_string())));
      entry->second += (is_new ? "" : ", ") + std::string(field.value());
    }
    return request;
  }

  Response too_large() const {
    return error_response(
        413, cat("the body is over ", format_bytes(static_cast<double>(_server.options.max_body)),
                 " (--max-body)."));
  }

  /// True if that was an error. A client that has left, or is too slow, gets no answer.
  bool refuse(const error_code& error) {
    if (error == http::error::body_limit) {
      answer(too_large());
    } else if (error.category() == error_code(http::error::bad_target).category() &&
               error != http::error::end_of_stream) {
      answer(error_response(error == http::error::header_limit ? 431 : 400,
                            "this is not valid HTTP: " + error.message()));
    }
    return static_cast<bool>(error);
  }

  void screen(const error_code& error) {
    _is_idle = false;
    _watch.restart();
    if (refuse(error)) return;
    _request = header_of_request();
    const Options& options = _server.options;
    const std::uint64_t bytes = _parser->is_done() ? 0 : _parser->content_length().value_or(options.max_body);
    std::optional<Response> refusal = _server.handler.screen(_request);
    if (!refusal && bytes > options.max_body) refusal = too_large();
    if (!refusal && _server.body_bytes + bytes > options.max_bodies) {
      refusal = error_response(503, "the server holds as many bodies as its memory allows. Try again.");
    }
    if (refusal) {
      answer(*std::move(refusal));
      return;
    }
    _server.body_bytes += _reserved = bytes;
    _parser->body_limit(options.max_body);
    start_clock();
    if (!boost::beast::iequals(_parser->get()[http::field::expect], "100-continue")) {
      read_body({});
      return;
    }
    _response = {http::status::continue_, 11};
    http::async_write(_stream, _response, then(&Connection::read_body));
  }

  void read_body(const error_code& error) {
    if (!error) http::async_read(_stream, _buffer, *_parser, then(&Connection::hand_over));
  }

  void hand_over(const error_code& error) {
    if (refuse(error)) return;
    _stream.expires_never();
    _request.is_abandoned = std::make_shared<std::atomic<bool>>(false);
    HttpRequest whole = _request;
    whole.body = std::move(_parser->get().body());
    _stream.socket().async_receive(asio::buffer(&_peeked, 1), Tcp::socket::message_peek,
                                   [self = shared_from_this(), flag = whole.is_abandoned](
                                       const error_code& failure, std::size_t /*bytes*/) {
                                     if (failure && failure != asio::error::operation_aborted) *flag = true;
                                   });
    // The reply gives up its hold on the connection, so that only the server's thread ever destroys one.
    auto conclude = [self = shared_from_this(),
                     work = asio::make_work_guard(_server.context)](Response response) mutable {
      asio::post(work.get_executor(), [own = std::move(self), ready = std::move(response)]() mutable {
        own->answer(std::move(ready));
      });
      work.reset();
    };
    // What it posts runs before the answer, which holds the connection.
    auto send = [this, executor = _server.context.get_executor()](std::string events) {
      asio::post(executor, [this, ready = std::move(events)] { send_events(ready, /*are_last=*/false); });
    };
    _server.handler.handle(std::move(whole), {std::move(conclude), std::move(send)});
  }

  void prepare(Response response) {
    _response = {static_cast<http::status>(response.status), 11, std::move(response.body)};
    _response.set(http::field::content_type, response.content_type);
    for (const auto& [name, value] : _server.handler.headers_for(_request, response.status)) {
      _response.set(name, value);
    }
    _response.keep_alive(_parser->is_done() && _parser->keep_alive() && !_server.is_draining);
  }

  void answer(Response response) {
    _server.handler.note_answer(_request.path, response.status, _watch.seconds());
    if (_events.have_begun) {
      send_events(response.status == 200 ? response.body : cat("data: ", response.body, '\n'),
                  /*are_last=*/true);
      return;
    }
    _stream.cancel();  // The watch for a client that leaves.
    prepare(std::move(response));
    _response.prepare_payload();
    if (_parser->is_header_done() && _parser->get().method() == http::verb::head) _response.body().clear();
    start_clock();
    http::async_write(_stream, _response, then(&Connection::go_on));
  }

  void send_events(const std::string& events, bool are_last) {
    if (*_request.is_abandoned && _events.have_begun) return;
    const bool has_chunks = _parser->get().version() > 10;
    if (!std::exchange(_events.have_begun, true)) {
      prepare({.content_type = event_stream_type});
      _response.set("X-Accel-Buffering", "no");  // Or nginx would hold them back.
      _response.chunked(has_chunks);
      if (!has_chunks) _response.keep_alive(false);
      _events.waiting = cat(_response.base());
    }
    if (!events.empty()) {
      _events.waiting += has_chunks ? cat(std::hex, events.size(), "\r\n", events, "\r\n") : events;
    }
    if (are_last && has_chunks) _events.waiting += "0\r\n\r\n";
    _events.have_ended = are_last;
    if (_events.under_way.empty()) write_events({});
  }

  void write_events(const error_code& error) {
    if (error) {
      *_request.is_abandoned = true;
      _stream.close();
      return;
    }
    _events.under_way = std::exchange(_events.waiting, {});
    if (!_events.under_way.empty()) {
      start_clock();
      asio::async_write(_stream, asio::buffer(_events.under_way), then(&Connection::write_events));
    } else if (_events.have_ended) {
      _events = {};
      _stream.cancel();
      go_on({});
    }
  }

  void go_on(const error_code& error) {
    if (error) return;
    if (std::exchange(_response, {}).keep_alive() && !_server.is_draining) {
      read_header();
      return;
    }
    // Closing with bytes unread would reset the connection, and the client would never see the answer.
    error_code ignored;
    _stream.socket().shutdown(Tcp::socket::shutdown_send, ignored);  // NOLINT(bugprone-unused-return-value)
    _stream.expires_after(linger);
    if (!_parser->is_done()) discard({});
  }

  void discard(const error_code& error) {
    _buffer.clear();
    if (!error) _stream.async_read_some(_buffer.prepare(max_header_bytes), then(&Connection::discard));
  }

  State& _server;
  boost::beast::tcp_stream _stream;
  boost::beast::flat_buffer _buffer{8 * max_header_bytes};
  std::unique_ptr<http::request_parser<http::string_body>> _parser;
  http::response<http::string_body> _response;
  Events _events;
  HttpRequest _request;  // Without its body.
  Stopwatch _watch;
  std::size_t _reserved = 0;
  char _peeked = 0;
  bool _is_idle = true;
};

void HttpServer::State::accept() {
  acceptor.async_accept([this](const error_code& error, Tcp::socket socket) {
    if (is_draining) return;
    if (error) {  // Out of descriptors, most likely.
      pause.expires_after(std::chrono::milliseconds(100));
      pause.async_wait([this](const error_code&) { accept(); });
      return;
    }
    error_code ignored;
    socket.set_option(Tcp::no_delay(true), ignored);  // NOLINT(bugprone-unused-return-value)
    // Connections that say nothing must not keep others out.
    if (connections.size() < max_connections ||
        std::ranges::any_of(connections, &Connection::close_if_idle)) {
      std::make_shared<Connection>(*this, std::move(socket))->read_header();
    }
    accept();
  });
}

std::string HttpRequest::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

bool is_loopback(const std::string& host) {
  error_code error;
  return asio::ip::make_address(numeric_host(host), error).is_loopback() && !error;
}

Response error_response(unsigned status, const std::string& message) {
  const Json error{{"message", message},
                   {"type", status < 500 ? "invalid_request_error" : "server_error"},
                   {"param", nullptr},
                   {"code", status == 401 ? Json("invalid_api_key") : Json()}};
  return {.body = to_text({{"error", error}, {"message", message}}), .status = status};
}

HttpServer::HttpServer(const Options& options, HttpHandler& handler) : _state(new State{options, handler}) {
  try {
    _state->acceptor =
        Tcp::acceptor(_state->context, {asio::ip::make_address(numeric_host(options.host)), options.port});
  } catch (const boost::system::system_error& error) {
    throw InputError(cat("cannot listen on ", quote(options.host), ", port ", options.port, ": ",
                         error.code().message(),
                         ". Give --host as an IP address of this machine, and a free --port."));
  }
  _state->endpoint = _state->acceptor.local_endpoint();
  _state->accept();
  _state->thread = std::jthread([state = _state.get()] {
    // Running out of memory for one request drops that connection alone.
    while (!state->has_ended) {
      try {
        state->context.run();
        state->has_ended = true;
      } catch (const std::exception& error) {
        warn("a connection was dropped: ", error.what());
      }
    }
  });
}

HttpServer::~HttpServer() {
  _state->context.stop();
}

std::string HttpServer::address() const {
  return cat("http://", _state->endpoint);
}

void HttpServer::drain() {
  asio::post(_state->context, [state = _state.get()] {
    state->is_draining = true;
    state->acceptor.close();
    for (Connection* connection : state->connections) connection->close_if_idle();
  });
}

bool HttpServer::has_ended() const {
  return _state->has_ended;
}

}  // namespace zoo::serve

#include "core/import/http.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <memory>
#include <thread>
#include <utility>

#include "core/base/environment.h"
#include "core/base/version.h"
#include "core/io/files.h"
#include "core/io/numbers.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/pattern.h"

namespace zoo {
namespace {

constexpr long buffer_bytes = 512L << 10U;
constexpr int max_redirects = 20;
constexpr int max_retries = 5;
constexpr double max_backoff_seconds = 8;
constexpr double max_asked_seconds = 600;  // The hub counts requests over five minutes.

/// Empty leaves it to libcurl. The tarball's libcurl knows only where the distribution that built it keeps
/// them.
std::string trusted_certificates() {
  std::string given = environment({"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"});
  if (!given.empty()) return given;
  for (const char* bundle : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                             "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (std::error_code ignored; fs::exists(bundle, ignored)) return bundle;
  }
  return "";
}

/// Of the address, or of `relative` as seen from there. Empty if it has no such part.
std::string part_of(const std::string& address, CURLUPart part, const std::string& relative = "") {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  curl_url_set(url.get(), CURLUPART_URL, address.c_str(), 0);
  if (!relative.empty() &&
      curl_url_set(url.get(), CURLUPART_URL, relative.c_str(), CURLU_ALLOW_SPACE) != CURLUE_OK) {
    return "";
  }
  char* text = nullptr;
  curl_url_get(url.get(), part, &text, part == CURLUPART_PORT ? CURLU_DEFAULT_PORT : 0);
  const std::unique_ptr<char, decltype(&curl_free)> owned(text, curl_free);
  return text == nullptr ? "" : text;
}

/// One request, and its answer.
class Exchange {
 public:
  explicit Exchange(const HttpRequest& request) : _request(request), _answer{.address = request.address} {
    set(CURLOPT_URL, request.address.c_str());
    set(CURLOPT_USERAGENT, cat("zoo/", version()).c_str());
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, std::min(request.timeout_seconds, 15L));
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, request.timeout_seconds);
    set(CURLOPT_BUFFERSIZE, buffer_bytes);
    set(CURLOPT_HEADERFUNCTION, take_header);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, take_body);
    set(CURLOPT_WRITEDATA, this);
    if (const std::string bundle = trusted_certificates(); !bundle.empty()) {
      set(CURLOPT_CAINFO, bundle.c_str());
    }
    if (is_loopback(request.address)) set(CURLOPT_PROXY, "");
    if (request.first_byte > 0) set(CURLOPT_RANGE, cat(request.first_byte, '-').c_str());

    set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    if (request.method == "HEAD") {
      set(CURLOPT_NOBODY, 1L);
    } else if (request.method != "GET") {
      set(CURLOPT_UPLOAD, 1L);
      set(CURLOPT_UPLOAD_BUFFERSIZE, buffer_bytes);
      set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request.body ? request.body->bytes : 0));
      set(CURLOPT_READFUNCTION, give_body);
      set(CURLOPT_READDATA, this);
    }
    for (const std::string& header : request.headers) add_header(header);
    if (!request.authorization.empty()) add_header("Authorization: " + request.authorization);
    set(CURLOPT_HTTPHEADER, _headers.get());
  }

  HttpAnswer run() {
    const CURLcode code = curl_easy_perform(_handle.get());
    if (_error) std::rethrow_exception(_error);
    _answer.status = status();
    if (code == CURLE_OK) return std::move(_answer);
    if (_answer.body.size() > HttpAnswer::max_body_bytes) {
      return {.failure = "its answer is over 4 MB", .is_final = true};
    }
    const bool is_untrusted = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
    return {.failure = cat(curl_easy_strerror(code),
                           is_untrusted ? "; SSL_CERT_FILE can name the certificates to trust" : ""),
            .is_final = is_untrusted,
            .lacks_tls = code == CURLE_SSL_CONNECT_ERROR};
  }

 private:
  template <typename Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(_handle.get(), option, value);
  }

  void add_header(const std::string& line) {
    if (line.find_first_of("\r\n") != std::string::npos) {
      throw InputError("a token may not hold a line break.");
    }
    _headers.reset(curl_slist_append(_headers.release(), line.c_str()));
  }

  long status() const {
    long code = 0;
    curl_easy_getinfo(_handle.get(), CURLINFO_RESPONSE_CODE, &code);
    return code;
  }

  static std::size_t take_header(char* bytes, std::size_t /*one*/, std::size_t count, void* context) {
    auto& headers = static_cast<Exchange*>(context)->_answer.headers;
    std::string_view line(bytes, count);
    line = line.substr(0, line.find_first_of("\r\n"));
    if (line.starts_with("HTTP/")) {
      headers.clear();  // They were a proxy's.
    } else if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
      headers[fold(line.substr(0, colon))] = trim(line.substr(colon + 1));
    }
    return count;
  }

  static std::size_t take_body(char* bytes, std::size_t /*one*/, std::size_t count, void* context) {
    auto* self = static_cast<Exchange*>(context);
    try {
      const long status = self->status();
      if (self->_request.sink && (status == 200 || status == 206)) {
        self->_request.sink({bytes, count}, status == 206);
      } else {
        self->_answer.body.append(bytes, count);
      }
      return self->_answer.body.size() > HttpAnswer::max_body_bytes ? 0 : count;
    } catch (...) {
      self->_error = std::current_exception();
      return 0;
    }
  }

  static std::size_t give_body(char* bytes, std::size_t /*one*/, std::size_t room, void* context) {
    auto* self = static_cast<Exchange*>(context);
    const HttpRequest& request = self->_request;
    if (!request.body) return 0;
    try {
      const std::size_t count = std::min<std::uint64_t>(room, request.body->bytes - self->_sent);
      request.body->read_at(self->_sent, std::as_writable_bytes(std::span(bytes, count)));
      self->_sent += count;
      if (request.on_sent) request.on_sent(count);
      return count;
    } catch (...) {
      self->_error = std::current_exception();
      return CURL_READFUNC_ABORT;
    }
  }

  const HttpRequest& _request;
  HttpAnswer _answer;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> _headers{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> _handle{curl_easy_init(), curl_easy_cleanup};
  std::uint64_t _sent = 0;
  std::exception_ptr _error;
};

/// Until the hub's spent quota is renewed, or else what Retry-After says, as a number or a date.
std::optional<double> seconds_asked_for(const HttpAnswer& answer) {
  const std::string quota = answer.header("ratelimit");
  const std::vector<std::string_view> renewal =
      Pattern(R"(;\s*r\s*=\s*0\s*;\s*t\s*=\s*\K\d+)").find_all(quota);
  if (answer.status == 429 && !renewal.empty()) return parse_plain_number(renewal[0]);
  const std::string after = answer.header("retry-after");
  if (const std::optional<double> seconds = parse_plain_number(after); seconds >= 0.0) return seconds;
  const std::time_t date = curl_getdate(after.c_str(), nullptr);
  return date < 0 ? std::nullopt : std::optional(std::max(std::difftime(date, std::time(nullptr)), 0.0));
}

}  // namespace

std::string HttpAnswer::header(const std::string& name) const {
  return headers.contains(name) ? headers.at(name) : "";
}

bool HttpAnswer::is_transient() const {
  return status == 0 ? !is_final : status == 408 || status == 429 || (status >= 500 && status != 501);
}

std::string HttpAnswer::describe() const {
  if (status == 0) return failure;
  const double seconds = seconds_asked_for(*this).value_or(0);
  return cat("HTTP ", status, seconds > 0 ? cat(", asking for a wait of ", seconds, " s") : "");
}

std::string HttpAnswer::location() const {
  const std::string given = header("location");
  return given.empty() ? "" : part_of(address, CURLUPART_URL, given);
}

HttpAnswer send(HttpRequest request, const std::function<bool(const HttpAnswer&)>& follows) {
  const std::string first = request.address;
  for (int redirects = 0; redirects <= max_redirects; ++redirects) {
    const std::string scheme = part_of(request.address, CURLUPART_SCHEME);
    if (scheme != "https" && (scheme != "http" || part_of(first, CURLUPART_SCHEME) == "https")) {
      return {.failure = cat(quote(request.address), " is not an https address"), .is_final = true};
    }
    if (!is_same_origin(request.address, first)) request.authorization.clear();
    HttpAnswer answer = Exchange(request).run();
    const bool is_redirect = answer.status / 100 == 3 && !answer.location().empty();
    if (!is_redirect || (follows && !follows(answer))) return answer;
    request.address = answer.location();
  }
  return {.failure = "it redirects without end", .is_final = true};
}

bool is_same_origin(const std::string& address, const std::string& other) {
  return std::ranges::all_of(std::array{CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_PORT},
                             [&](CURLUPart part) { return part_of(address, part) == part_of(other, part); });
}

bool is_loopback(const std::string& address) {
  static const Pattern loopback(R"(^(?:localhost|127(?:\.[0-9]+){3}|\[::1\])$)");
  return !loopback.find_all(fold(part_of(address, CURLUPART_HOST))).empty();
}

std::string query_field(const std::string& name, const std::string& value) {
  const std::unique_ptr<char, decltype(&curl_free)> escaped(
      curl_easy_escape(nullptr, value.c_str(), static_cast<int>(value.size())), curl_free);
  return cat(name, '=', escaped.get());
}

std::string with_query(const std::string& address, const std::string& fields) {
  return cat(address, address.find('?') == std::string::npos ? '?' : '&', fields);
}

void Backoff::note_progress(std::uint64_t bytes) {
  if (bytes > _most_bytes) *this = Backoff(bytes);
}

bool Backoff::wait_after(const HttpAnswer& answer) {
  if (!answer.is_transient() || _retries == max_retries) return false;
  // A busy server needs time, and a lost connection mostly just another try.
  const double usual = std::min(std::ldexp(answer.status == 0 ? 0.1 : 1, _retries++), max_backoff_seconds);
  const double seconds = seconds_asked_for(answer).value_or(usual);
  if (seconds > max_asked_seconds) return false;
  if (seconds >= 1) {
    inform("Asking again in ", seconds,
           " s, after: ", answer.status == 0 ? answer.failure : cat("HTTP ", answer.status));
  }
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  return true;
}

}  // namespace zoo

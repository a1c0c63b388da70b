#include "core/import/transfer.h"

#include <curl/curl.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <memory>
#include <thread>

#include "core/base/environment.h"
#include "core/base/version.h"
#include "core/import/hub_environment.h"
#include "core/io/files.h"
#include "core/io/numbers.h"
#include "zoo/log.h"
#include "zoo/pattern.h"

namespace zoo {
namespace {

constexpr long max_redirects = 20;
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

/// One request.
class Transfer {
 public:
  Transfer(const std::string& address, long timeout) {
    set(CURLOPT_URL, address.c_str());
    set(CURLOPT_USERAGENT, cat("zoo/", version()).c_str());
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, std::min(timeout, 15L));
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, timeout);
    set(CURLOPT_HEADERFUNCTION, take_header);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, take_body);
    set(CURLOPT_WRITEDATA, this);
    if (const std::string token = hub_token(); !token.empty()) {
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, token.c_str());
    }
    if (const std::string bundle = trusted_certificates(); !bundle.empty()) {
      set(CURLOPT_CAINFO, bundle.c_str());
    }
  }

  template <typename Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(_handle.get(), option, value);
  }

  HttpAnswer run(const BodySink& sink = nullptr) {
    _sink = sink;
    const CURLcode code = curl_easy_perform(_handle.get());
    if (_error) std::rethrow_exception(_error);
    if (code == CURLE_OK) return {.status = status(), .headers = std::move(_headers)};
    const bool is_untrusted = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
    return {.failure = cat(curl_easy_strerror(code),
                           is_untrusted ? "; SSL_CERT_FILE can name the certificates to trust" : ""),
            .is_untrusted = is_untrusted};
  }

  /// The whole address that the answer points to, or "".
  std::string redirect() const {
    char* address = nullptr;
    curl_easy_getinfo(_handle.get(), CURLINFO_REDIRECT_URL, &address);
    return address == nullptr ? "" : address;
  }

 private:
  long status() const {
    long code = 0;
    curl_easy_getinfo(_handle.get(), CURLINFO_RESPONSE_CODE, &code);
    return code;
  }

  static std::size_t take_header(char* bytes, std::size_t /*one*/, std::size_t count, void* context) {
    auto& headers = static_cast<Transfer*>(context)->_headers;
    std::string_view line(bytes, count);
    line = line.substr(0, line.find_first_of("\r\n"));
    if (line.starts_with("HTTP/")) {
      headers.clear();  // They were a proxy's, or a redirect's.
    } else if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
      headers[fold(line.substr(0, colon))] = trim(line.substr(colon + 1));
    }
    return count;
  }

  static std::size_t take_body(char* bytes, std::size_t /*one*/, std::size_t count, void* context) {
    auto* self = static_cast<Transfer*>(context);
    try {
      const long status = self->status();
      if (status == 200 || status == 206) self->_sink({bytes, count}, status == 206);
      return count;
    } catch (...) {
      self->_error = std::current_exception();
      return 0;
    }
  }

  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> _handle{curl_easy_init(), curl_easy_cleanup};
  std::map<std::string, std::string> _headers;
  BodySink _sink;
  std::exception_ptr _error;
};

/// The scheme, host and port.
std::vector<std::string> origin_of(const std::string& address) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  curl_url_set(url.get(), CURLUPART_URL, address.c_str(), 0);
  std::vector<std::string> parts;
  for (const CURLUPart part : {CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_PORT}) {
    char* text = nullptr;
    if (curl_url_get(url.get(), part, &text, CURLU_DEFAULT_PORT) == CURLUE_OK) parts.emplace_back(text);
    curl_free(text);
  }
  return parts;
}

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
  return status == 0 ? !is_untrusted : status == 408 || status == 429 || (status >= 500 && status != 501);
}

std::string HttpAnswer::describe() const {
  if (status == 0) return failure;
  const double seconds = seconds_asked_for(*this).value_or(0);
  return cat("HTTP ", status, seconds > 0 ? cat(", asking for a wait of ", seconds, " s") : "");
}

HttpAnswer hub_head(std::string address) {
  for (long redirects = 0;; ++redirects) {
    Transfer transfer(address, hub_timeout("HF_HUB_ETAG_TIMEOUT", 10));
    transfer.set(CURLOPT_NOBODY, 1L);
    HttpAnswer answer = transfer.run();
    const std::string next = transfer.redirect();
    if (next.empty() || redirects == max_redirects || answer.headers.contains("x-linked-etag") ||
        origin_of(next) != origin_of(address)) {
      return answer;
    }
    address = next;
  }
}

HttpAnswer hub_get(const std::string& address, std::uint64_t first, const BodySink& sink) {
  Transfer transfer(address, hub_timeout("HF_HUB_DOWNLOAD_TIMEOUT", 30));
  transfer.set(CURLOPT_FOLLOWLOCATION, 1L);
  transfer.set(CURLOPT_MAXREDIRS, max_redirects);
  if (first > 0) transfer.set(CURLOPT_RANGE, cat(first, '-').c_str());
  return transfer.run(sink);
}

bool Backoff::wait_after(const HttpAnswer& answer) {
  if (!answer.is_transient() || _retries == max_retries) return false;
  // A busy server needs time, and a lost connection mostly just another try.
  const double usual = std::min(std::ldexp(answer.status == 0 ? 0.1 : 1, _retries++), max_backoff_seconds);
  const double seconds = seconds_asked_for(answer).value_or(usual);
  if (seconds > max_asked_seconds) return false;
  if (seconds >= 1) {
    inform("Asking the hub again in ", seconds,
           " s, after: ", answer.status == 0 ? answer.failure : cat("HTTP ", answer.status));
  }
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  return true;
}

}  // namespace zoo

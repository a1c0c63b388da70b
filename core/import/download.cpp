#include "core/import/download.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <nettle/nettle-meta.h>

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <map>

#include "core/base/environment.h"
#include "core/base/format.h"
#include "core/base/progress_display.h"
#include "core/base/version.h"
#include "core/io/files.h"
#include "core/io/numbers.h"
#include "zoo/log.h"

namespace zoo {
namespace {

constexpr int attempts_without_progress = 3;

std::string hub_token() {
  std::string token = environment({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"});
  const std::string file = environment({"HF_TOKEN_PATH"});
  if (token.empty()) std::ifstream(file.empty() ? hub_home() / "token" : fs::path(file)) >> token;
  return token;
}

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

/// One request. libcurl follows redirects, and keeps the token from other hosts.
class Transfer {
 public:
  using Sink = std::function<void(std::string_view)>;

  explicit Transfer(const std::string& address) {
    const auto patience = static_cast<long>(
        std::clamp(parse_plain_number(environment({"HF_HUB_DOWNLOAD_TIMEOUT"})).value_or(30), 1.0, 3600.0));
    set(CURLOPT_URL, address.c_str());
    set(CURLOPT_USERAGENT, cat("zoo/", version()).c_str());
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_MAXREDIRS, 10L);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, 15L);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, patience);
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

  long status() const {
    long code = 0;
    curl_easy_getinfo(_handle.get(), CURLINFO_RESPONSE_CODE, &code);
    return code;
  }

  /// Gives each line of the headers, or else each piece of the body, to `sink`. Returns why it failed, or "".
  std::string run(bool wants_body, Sink sink) {
    _sink = std::move(sink);
    set(CURLOPT_NOBODY, wants_body ? 0L : 1L);
    set(wants_body ? CURLOPT_WRITEFUNCTION : CURLOPT_HEADERFUNCTION, take);
    set(wants_body ? CURLOPT_WRITEDATA : CURLOPT_HEADERDATA, this);
    const CURLcode code = curl_easy_perform(_handle.get());
    if (_error) std::rethrow_exception(_error);
    if (code == CURLE_OK) return "";
    const bool is_untrusted = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
    return cat(curl_easy_strerror(code),
               is_untrusted ? "; SSL_CERT_FILE can name the certificates to trust" : "");
  }

 private:
  static std::size_t take(char* bytes, std::size_t /*one*/, std::size_t count, void* context) {
    auto* self = static_cast<Transfer*>(context);
    try {
      self->_sink({bytes, count});
      return count;
    } catch (...) {
      self->_error = std::current_exception();
      return 0;
    }
  }

  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> _handle{curl_easy_init(), curl_easy_cleanup};
  Sink _sink;
  std::exception_ptr _error;
};

/// They become names of files, so nothing else may pass.
std::string as_hash(std::string text) {
  if (text.starts_with("W/")) text.erase(0, 2);
  std::erase(text, '"');
  const bool is_hash = (text.size() == 40 || text.size() == 64) &&
                       text.find_first_not_of("0123456789abcdef") == std::string::npos;
  return is_hash ? text : "";
}

std::string hash_of(const fs::path& path, bool as_git) {
  const nettle_hash& kind = as_git ? nettle_sha1 : nettle_sha256;
  std::vector<std::uint64_t> state((kind.context_size / 8) + 1);
  const auto add = [&](std::string_view bytes) {
    kind.update(state.data(), bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
  };
  const File file = File::open_for_reading(path);
  kind.init(state.data());
  if (as_git) add(cat("blob ", file.size(), '\0'));
  std::vector<char> buffer(std::size_t{1} << 20U);
  while (const std::size_t count = file.read(buffer)) add({buffer.data(), count});

  std::vector<std::uint8_t> digest(kind.digest_size);
  kind.digest(state.data(), digest.size(), digest.data());
  std::string text;
  for (const unsigned byte : digest) text += cat(std::hex, std::setw(2), std::setfill('0'), byte);
  return text;
}

/// Adds to `partial`, and returns why it is not whole yet, or "".
std::string fetch_rest(const RemoteFile& remote, const fs::path& partial, const std::string& label) {
  const File file = File::open(partial, O_WRONLY | O_CREAT | O_APPEND);
  std::uint64_t have = file.size();
  if (have >= remote.bytes && have > 0) return "";
  Transfer transfer(remote.address);
  transfer.set(CURLOPT_FAILONERROR, 1L);
  if (have > 0) transfer.set(CURLOPT_RANGE, cat(have, '-').c_str());
  const auto share = [&] {
    return static_cast<double>(have) / static_cast<double>(std::max(remote.bytes, have + 1));
  };
  const bool is_shown = environment({"HF_HUB_DISABLE_PROGRESS_BARS"}).empty();
  ProgressDisplay display(share(), ProgressDisplay::Unit::Bytes);
  bool is_first = true;
  return transfer.run(/*wants_body=*/true, [&](std::string_view bytes) {
    if (std::exchange(is_first, false) && transfer.status() != 206) {
      fs::resize_file(partial, have = 0);  // It starts over.
    }
    file.write(bytes);
    have += bytes.size();
    if (display.add(bytes.size()) && is_shown) display.show(label, share());
  });
}

}  // namespace

fs::path hub_home() {
  const std::string home = environment({"HF_HOME"});
  return home.empty() ? xdg_folder("XDG_CACHE_HOME", ".cache") / "huggingface" : fs::path(home);
}

RemoteFile look_up(const std::string& address) {
  std::map<std::string, std::string> headers;  // Of every answer on the way, the later winning.
  Transfer transfer(address);
  RemoteFile remote{address};
  remote.failure = transfer.run(/*wants_body=*/false, [&](std::string_view line) {
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) return;
    headers[fold(line.substr(0, colon))] =
        trim(line.substr(colon + 1, line.find_first_of("\r\n") - colon - 1));
  });
  const auto linked_or = [&](const char* linked, const char* own) {
    return headers[headers.contains(linked) ? linked : own];
  };
  remote.status = remote.failure.empty() ? transfer.status() : 0;
  remote.commit = as_hash(headers["x-repo-commit"]);
  remote.hash = as_hash(linked_or("x-linked-etag", "etag"));
  remote.bytes = static_cast<std::uint64_t>(
      std::clamp(parse_plain_number(linked_or("x-linked-size", "content-length")).value_or(0), 0.0, 1e15));
  return remote;
}

void download(const RemoteFile& remote, const fs::path& target, const std::string& label) {
  const fs::path partial = target.native() + ".incomplete";
  const auto size = [&] { return fs::exists(partial) ? fs::file_size(partial) : 0; };
  require_space(target.parent_path(), remote.bytes - std::min<std::uint64_t>(size(), remote.bytes));
  if (remote.bytes > (1U << 20U)) {
    inform("Downloading ", label, " (", format_bytes(static_cast<double>(remote.bytes)),
           size() > 0 ? ", going on from an earlier attempt)" : ")");
  }
  std::uintmax_t most = size();
  for (int failures = 0;;) {
    const std::string failure = fetch_rest(remote, partial, label);
    if (failure.empty()) break;
    failures = size() > most ? 0 : failures + 1;
    most = std::max(most, size());
    if (failures < attempts_without_progress) continue;
    throw std::runtime_error(cat("the download of ", label, " broke off: ", failure,
                                 ". Run the command again, and it goes on from there."));
  }
  if (hash_of(partial, remote.hash.size() == 40) != remote.hash) {
    fs::remove(partial);
    throw std::runtime_error(
        cat(label, " arrived damaged: its hash is not the hub's. It was removed, so run the command again."));
  }
  fs::rename(partial, target);
}

}  // namespace zoo

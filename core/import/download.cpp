#include "core/import/download.h"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "core/base/format.h"
#include "core/base/progress_display.h"
#include "core/import/hub_environment.h"
#include "core/io/digest.h"
#include "core/io/files.h"
#include "core/io/numbers.h"
#include "zoo/log.h"

namespace zoo {
namespace {

/// They become names of files, so nothing else may pass.
std::string as_hash(std::string text) {
  if (text.starts_with("W/")) text.erase(0, 2);
  std::erase(text, '"');
  const bool is_hash = (text.size() == 40 || text.size() == 64) &&
                       text.find_first_not_of("0123456789abcdef") == std::string::npos;
  return is_hash ? text : "";
}

std::string hash_of(const fs::path& path, bool as_git) {
  const FilePart file = FilePart::whole(path);
  Hasher hasher(as_git ? Hasher::Kind::Sha1 : Hasher::Kind::Sha256);
  if (as_git) hasher.add(cat("blob ", file.bytes, '\0'));
  file.stream([&](std::string_view bytes) { hasher.add(bytes); });
  return hasher.result();
}

/// Adds to `partial`. The answer is a 200 or 206 only if that is then whole.
HttpAnswer fetch_rest(const RemoteFile& remote, const fs::path& partial, const std::string& label) {
  const File file = File::open(partial, O_WRONLY | O_CREAT | O_APPEND);
  std::uint64_t have = file.size();
  if (have >= remote.bytes && remote.bytes > 0) return {.status = 200};
  const auto share = [&] {
    return static_cast<double>(have) / static_cast<double>(std::max(remote.bytes, have + 1));
  };
  const bool is_shown = !is_switched_on({"HF_HUB_DISABLE_PROGRESS_BARS"});
  ProgressDisplay display(share(), ProgressDisplay::Unit::Bytes);
  bool is_first = true;
  HttpAnswer answer = hub_get(remote.address, have, [&](std::string_view bytes, bool is_range) {
    if (std::exchange(is_first, false) && !is_range) fs::resize_file(partial, have = 0);  // It starts over.
    file.write(bytes);
    have += bytes.size();
    if (display.add(bytes.size()) && is_shown) display.show(label, share());
  });
  if (answer.status == 416) return {.status = 200};  // Nothing is left to send, so the hash decides.
  if (answer.status / 100 == 2 && have < remote.bytes) return {.failure = "it ended early"};
  return answer;
}

}  // namespace

RemoteFile look_up(const std::string& address, bool retries) {
  RemoteFile remote{address, hub_head(address)};
  for (Backoff backoff; retries && backoff.wait_after(remote.answer);) remote.answer = hub_head(address);
  const HttpAnswer& answer = remote.answer;
  const auto linked_or = [&](const char* linked, const std::string& own) {
    return answer.headers.contains(linked) ? answer.header(linked) : own;
  };
  remote.commit = as_hash(answer.header("x-repo-commit"));
  remote.hash = as_hash(linked_or("x-linked-etag", answer.header("etag")));
  // A redirect's own length is not the file's.
  const std::string size =
      linked_or("x-linked-size", answer.status == 200 ? answer.header("content-length") : "");
  remote.bytes = static_cast<std::uint64_t>(std::clamp(parse_plain_number(size).value_or(0), 0.0, 1e15));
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
  for (Backoff backoff(size());;) {
    const HttpAnswer answer = fetch_rest(remote, partial, label);
    if (answer.status / 100 == 2) break;
    backoff.note_progress(size());
    if (backoff.wait_after(answer)) continue;
    throw std::runtime_error(cat("the download of ", label, " broke off: ", answer.describe(),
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

#include "core/import/hub.h"

#include <nlohmann/json.hpp>

#include <fstream>

#include "core/import/hub_environment.h"
#include "core/io/atomic.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo {
namespace {

constexpr const char* entry_not_found = "EntryNotFound";
constexpr std::size_t max_listing_bytes = std::size_t{16} << 20U;
constexpr const char* offline_reason = "HF_HUB_OFFLINE is set";

bool is_offline() {
  return is_switched_on({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"});
}

std::string not_cached(const std::string& what, const std::string& why) {
  return cat(what, " is not in the cache, ", hub_cache().native(), ", and ", why,
             ". Run this once with a connection, or copy the model's files into a folder and name that.");
}

std::string why_away(const HttpAnswer& answer) {
  return cat(answer.status == 0 ? "the hub cannot be reached (" : "the hub is busy or down (",
             answer.describe(), ')');
}

/// The user can mend the one, and may try the other again.
[[noreturn]] void fail_without_hub(const std::string& what, const std::string& why) {
  if (is_offline()) throw InputError(not_cached(what, why));
  throw std::runtime_error(not_cached(what, why));
}

void require_found(const RemoteFile& remote, const std::string& what) {
  if (remote.is_found()) return;
  const HttpAnswer& answer = remote.answer;
  if (answer.status == 0 || answer.is_transient()) fail_without_hub(what, why_away(answer));
  static const std::map<std::string, std::string> reasons{
      {entry_not_found, "the model has no config.json, so it is not one that zoo can import"},
      {"RevisionNotFound", "the model has no such branch, tag or commit"},
      {"GatedRepo", "the model is gated. Accept its terms on the hub, and set HF_TOKEN"}};
  if (const auto reason = reasons.find(answer.header("x-error-code")); reason != reasons.end()) {
    throw InputError(cat(what, ": ", reason->second, '.'));
  }
  if (answer.status == 401 || answer.status == 403 || answer.status == 404) {
    throw InputError(cat(what, ": the hub has no such model or revision, or does not share it (",
                         answer.describe(), "). Check the name; a private or gated model needs HF_TOKEN",
                         is_switched_on({"HF_HUB_DISABLE_IMPLICIT_TOKEN"})
                             ? ", which HF_HUB_DISABLE_IMPLICIT_TOKEN holds back."
                             : "."));
  }
  throw std::runtime_error(cat(remote.address, " does not answer as a model hub does (", answer.describe(),
                               "). Check HF_ENDPOINT and any proxy."));
}

/// A cache that cannot be written, as a shared one may be, only costs another question.
void leave_mark(const fs::path& path, std::string_view text) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  std::ofstream(path) << text;
}

}  // namespace

HubModel::HubModel(const std::string& spelling)
    : _cache(spelling), _why_away(is_offline() ? offline_reason : "") {
  if (!_cache.commit.empty()) return;
  if (is_offline()) fail_without_hub(spelling, offline_reason);
  const RemoteFile remote = look_up(address_of(join(split(_cache.revision, '/'), "%2F"), "config.json"));
  require_found(remote, spelling);
  _cache.commit = remote.commit;
  const fs::path reference = _cache.folder / "refs" / _cache.revision;
  fs::create_directories(reference.parent_path());
  replace_file(reference, _cache.commit);
}

std::string HubModel::address_of(const std::string& revision, const std::string& name) const {
  return cat(hub_endpoint(), '/', _cache.repository, "/resolve/", revision, '/', name);
}

fs::path HubModel::absence_mark(const std::string& name) const {
  return _cache.folder / ".no_exist" / _cache.commit / name;
}

bool HubModel::is_cached(const std::string& name) const {
  return fs::exists(path_of(name));
}

HubModel::Presence HubModel::presence_of(const std::string& name) const {
  // snapshot_download keeps a list of the commit's files, and so does `learn_files`.
  for (const fs::path& path :
       {_cache.folder / "trees" / (_cache.commit + ".json"), _cache.own_note(".json")}) {
    const auto tree = nlohmann::json::parse(std::ifstream(path), nullptr, /*allow_exceptions=*/false);
    if (tree.contains("files") && tree["files"].contains("config.json")) {
      return tree["files"].contains(name) ? Presence::Present : Presence::Absent;
    }
  }
  // An empty mark is Python's, or is from a zoo that took any 404 for the hub's. So it is checked once.
  std::string mark;
  std::ifstream(absence_mark(name)) >> mark;
  return mark == entry_not_found ? Presence::Absent : Presence::Unknown;
}

void HubModel::mark_complete() const {
  std::error_code ignored;
  fs::remove(_cache.unfinished_mark(), ignored);
}

std::string HubModel::caveat() const {
  return _why_away.empty() ? "" : cat(" Only the cache was searched, since ", _why_away, '.');
}

std::optional<RemoteFile> HubModel::ask(const std::string& name, bool retries) {
  if (!_why_away.empty()) return std::nullopt;
  RemoteFile remote = look_up(address_of(_cache.commit, name), retries);
  if (remote.answer.status == 0 || remote.answer.is_transient()) {
    _why_away = why_away(remote.answer);
    return std::nullopt;
  }
  if (remote.answer.header("x-error-code") == entry_not_found) {
    leave_mark(absence_mark(name), entry_not_found);
  }
  return remote;
}

bool HubModel::has_turned_up(const std::string& name) {
  if (is_cached(name)) return true;
  if (presence_of(name) == Presence::Absent) return false;
  const std::optional<RemoteFile> remote = ask(name, /*retries=*/false);
  return remote && remote->is_found();
}

std::optional<fs::path> HubModel::find(const std::string& name) {
  if (is_cached(name)) return path_of(name);
  const Presence presence = presence_of(name);
  if (presence == Presence::Absent) return std::nullopt;

  const std::string label = cat(_cache.repository, '/', name);
  const std::optional<RemoteFile> remote = ask(name, /*retries=*/true);
  if (!remote) {
    // Python may fetch a whole model without marking what it lacks.
    if (presence == Presence::Unknown && (fs::exists(absence_mark(name)) || _cache.looks_complete())) {
      return std::nullopt;
    }
    fail_without_hub(label, _why_away);
  }
  if (remote->answer.status == 404 && name != "config.json") {
    if (remote->answer.header("x-error-code") != entry_not_found) confirm_absence(name);
    return std::nullopt;
  }
  require_found(*remote, label);
  fetch(*remote, name);
  return path_of(name);
}

void HubModel::learn_files() const {
  std::string text;
  hub_get(cat(hub_endpoint(), "/api/models/", _cache.repository, "/revision/", _cache.commit), 0,
          [&](std::string_view bytes, bool /*is_range*/) {
            if (text.size() < max_listing_bytes) text += bytes;
          });
  const auto facts = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!facts.contains("siblings") || !facts.contains("sha") || facts["sha"] != _cache.commit) return;
  nlohmann::json tree;
  for (const nlohmann::json& sibling : facts["siblings"]) {
    tree["files"][sibling.at("rfilename").get<std::string>()] = true;
  }
  leave_mark(_cache.own_note(".json"), tree.dump());
}

void HubModel::confirm_absence(const std::string& name) const {
  if (presence_of(name) == Presence::Unknown) learn_files();
  const Presence presence = presence_of(name);
  if (presence == Presence::Present) {
    throw std::runtime_error(
        cat("the hub lists ", _cache.repository, '/', name,
            ", but HTTP 404 came in its place. Check HF_ENDPOINT and any proxy, and try again."));
  }
  // A proxy that has lost the hub finds nothing at all.
  if (presence == Presence::Unknown) {
    require_found(look_up(address_of(_cache.commit, "config.json")), pinned_name());
  }
}

void HubModel::fetch(const RemoteFile& remote, const std::string& name) const {
  const File lock = wait_for_lock(_cache.folder.parent_path() / ".locks" / _cache.folder.filename() /
                                  (remote.hash + ".lock"));
  if (is_cached(name)) return;
  leave_mark(_cache.unfinished_mark(), "");
  fs::remove(absence_mark(name));
  const fs::path blob = _cache.folder / "blobs" / remote.hash;
  if (!fs::exists(blob)) download(remote, blob, cat(_cache.repository, '/', name));
  const fs::path path = path_of(name);
  fs::create_directories(path.parent_path());
  fs::remove(path);  // A link may have outlived its file.
  fs::create_symlink(blob.lexically_relative(path.parent_path()), path);
}

}  // namespace zoo

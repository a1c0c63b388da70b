#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "core/import/download.h"
#include "core/import/hub_cache.h"
#include "core/settings/builder.h"

namespace zoo {

/// One commit of a model on Hugging Face's hub, kept in the cache that Hugging Face's own tools use. What is
/// there already is used without asking the hub, so a model never changes under its user.
class HubModel {
 public:
  /// hf:OWNER/NAME, or hf:OWNER/NAME@REVISION. Every failure, here and below, says what to do.
  explicit HubModel(const std::string& spelling);

  /// hf:OWNER/NAME@COMMIT
  std::string pinned_name() const { return "hf:" + _cache.repository + '@' + _cache.commit; }

  /// Downloads the file if need be. Nothing if the model has none of that name.
  std::optional<std::filesystem::path> find(const std::string& name);
  bool is_cached(const std::string& name) const;
  std::filesystem::path path_of(const std::string& name) const { return _cache.path_of(name); }

  /// Whether a file that `find` did not find is there after all. It asks only if the hub has never said, and
  /// does not wait for one that is busy or away.
  bool has_turned_up(const std::string& name);

  /// Says that all the files which the model needs have been found.
  void mark_complete() const;
  /// Why a file may have been missed, as a sentence behind a blank; or "".
  std::string caveat() const;

 private:
  enum class Presence : std::uint8_t { Unknown, Present, Absent };

  std::string address_of(const std::string& revision, const std::string& name) const;
  std::filesystem::path absence_mark(const std::string& name) const;
  /// What the cache holds of the hub's own word.
  Presence presence_of(const std::string& name) const;
  /// Nothing if the hub is away. It remembers what the hub says is absent.
  std::optional<RemoteFile> ask(const std::string& name, bool retries);
  /// Asks for the list of the commit's files, which a mirror need not have.
  void learn_files() const;
  /// After a 404 that is not the hub's own. Throws unless the file may be taken for absent.
  void confirm_absence(const std::string& name) const;
  void fetch(const RemoteFile& remote, const std::string& name) const;

  CachedHubModel _cache;
  std::string _why_away;  // Once the hub is not to be asked.
};

}  // namespace zoo

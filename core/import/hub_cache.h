#pragma once

#include <filesystem>
#include <string>

namespace zoo {

/// What the cache of Hugging Face's tools holds of one revision of a model. It never asks the hub.
struct CachedHubModel {
  /// hf:OWNER/NAME, or hf:OWNER/NAME@REVISION. Anything else is an InputError.
  explicit CachedHubModel(const std::string& spelling);

  std::filesystem::path path_of(const std::string& name) const {
    return folder / "snapshots" / commit / name;
  }
  /// What zoo alone keeps about this commit.
  std::filesystem::path own_note(const std::string& ending) const {
    return folder / ".zoo" / (commit + ending);
  }
  std::filesystem::path unfinished_mark() const { return own_note(".unfinished"); }

  /// Whether it has a config and weights, and no download of zoo's has stopped half-way.
  bool looks_complete() const;

  std::string repository;
  std::string revision;
  std::filesystem::path folder;
  std::string commit;  ///< Empty if the cache does not know which one the revision is.
};

}  // namespace zoo

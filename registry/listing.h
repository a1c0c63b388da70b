#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace zoo {

/// What a user must know of a model before choosing it. Either may be unknown, and is then empty.
struct Terms {
  void complete_from(const Terms& other);

  std::vector<std::string> languages;
  std::string licence;
};

/// A registered name.
struct ListedModel {
  std::string name;
  std::string family;
  std::string plugin;
  std::string summary;
  Terms terms;
  Terms terms_of_runs;  ///< Those that it states of the models trained from it.
  std::string source;   ///< The MODEL that it stands for; empty if it is only a recipe.
  bool is_shipped = false;
  std::uint64_t download_bytes = 0;
};

/// All that `zoo list` needs from the plugins.
struct Listing {
  std::vector<ListedModel> models;
  std::map<std::string, std::string> tasks;  ///< Of every family.
};

/// What these plugin files offered when they last loaded, unless one of them or the host has changed since.
/// This spares `zoo list` the loading of libtorch.
std::optional<Listing> recall_listing(const std::vector<std::filesystem::path>& plugin_files);

/// Does nothing if the cache cannot be written.
void remember_listing(const std::vector<std::filesystem::path>& plugin_files, const Listing& listing);

}  // namespace zoo

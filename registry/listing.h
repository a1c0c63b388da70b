#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/base/json.h"

namespace zoo {

/// A line of `zoo list`.
struct ListedModel {
  std::string name;
  std::string family;
  std::string plugin;
  std::string summary;
};

void to_json(Json& json, const ListedModel& model);
void from_json(const Json& json, ListedModel& model);

/// What these plugin files offered when they last loaded, unless one of them or the host has changed since.
/// This spares `zoo list` the loading of libtorch.
std::optional<std::vector<ListedModel>> recall_listing(
    const std::vector<std::filesystem::path>& plugin_files);

/// Does nothing if the cache cannot be written.
void remember_listing(const std::vector<std::filesystem::path>& plugin_files,
                      const std::vector<ListedModel>& models);

}  // namespace zoo

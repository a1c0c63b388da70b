#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "registry/catalogue.h"

namespace zoo {

struct Installation {
  PluginReport plugin;
  bool was_there = false;  ///< With the same bytes.
};

/// Vets a library or a YAML preset beside the plugins in `folders`, and copies it into the user's folder
/// under its own name, where it appears whole or not at all. It loads them all, so call it in place of a
/// Catalogue.
Installation install_plugin(const std::filesystem::path& file,
                            const std::vector<std::filesystem::path>& folders, bool may_replace);

/// Deletes the file in the user's folder that has this name, or whose plugin or preset has.
PluginReport uninstall_plugin(const std::string& name, const Catalogue& catalogue);

/// Whether it lies in the user's folder.
bool is_installed(const PluginReport& plugin);
/// What `uninstall_plugin` knows it by.
std::string installed_name(const PluginReport& plugin);

}  // namespace zoo

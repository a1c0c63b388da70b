#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/installation.h"

namespace zoo {

/// In order of precedence: `--plugin-dir`, ZOO_PLUGIN_PATH, $XDG_DATA_HOME/zoo/plugins, the built-in ones.
/// A `--plugin-dir` that is not a folder is an InputError.
std::vector<std::filesystem::path> plugin_folders(const std::vector<std::string>& flag_folders);

/// $XDG_DATA_HOME/zoo/plugins
std::filesystem::path users_plugin_folder();

bool is_yaml(const std::filesystem::path& file);

/// The folders' .so and YAML files, each once, by folder and then by name.
std::vector<std::filesystem::path> plugin_files(const std::vector<std::filesystem::path>& folders);

}  // namespace zoo

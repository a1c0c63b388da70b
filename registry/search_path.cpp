#include "registry/search_path.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "core/io/files.h"
#include "core/settings/builder.h"
#include "zoo/text.h"

namespace zoo {

std::vector<fs::path> plugin_folders(const std::vector<std::string>& flag_folders) {
  std::vector<fs::path> folders;
  for (const std::string& folder : flag_folders) {
    if (const std::string why = explain_bad_path(folder); !why.empty()) {
      throw InputError("--plugin-dir: " + why);
    }
    if (!fs::is_directory(folder)) {
      throw InputError(cat("--plugin-dir: ", folder, " is a file. Name its folder."));
    }
    folders.emplace_back(folder);
  }
  if (const char* list = std::getenv("ZOO_PLUGIN_PATH")) {
    for (const std::string& folder : split(list, ':')) {
      // A shell would take an empty entry for the working directory, which must never be searched unasked.
      if (!folder.empty()) folders.emplace_back(folder);
    }
  }
  folders.push_back(users_plugin_folder());
  folders.push_back(private_folder() / "plugins");
  return folders;
}

fs::path users_plugin_folder() {
  return xdg_folder("XDG_DATA_HOME", ".local/share") / "zoo" / "plugins";
}

bool is_yaml(const fs::path& file) {
  const std::string ending = fold(file.extension().native());
  return ending == ".yaml" || ending == ".yml";
}

std::vector<fs::path> plugin_files(const std::vector<fs::path>& folders) {
  std::vector<fs::path> files;
  std::set<fs::path> seen;
  for (const fs::path& folder : folders) {
    std::error_code error;
    std::set<fs::path> found;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      if (entry.path().extension() == ".so" || is_yaml(entry)) found.insert(fs::absolute(entry.path()));
    }
    for (const fs::path& file : found) {
      const fs::path real = fs::canonical(file, error);
      if (seen.insert(error ? file : real).second) files.push_back(file);
    }
  }
  return files;
}

}  // namespace zoo

#include "zoo/companion.h"

#include <dlfcn.h>

#include <filesystem>

namespace zoo {

const void* load_companion(const void* in_plugin, const std::string& name) {
  Dl_info plugin{};
  dladdr(in_plugin, &plugin);
  const auto path =
      std::filesystem::path(plugin.dli_fname).parent_path().parent_path() / ("lib" + name + ".so");
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  return library != nullptr ? dlsym(library, name.c_str()) : nullptr;
}

}  // namespace zoo

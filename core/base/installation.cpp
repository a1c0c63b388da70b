#include "core/base/installation.h"

#include <dlfcn.h>

#include "zoo/companion.h"

namespace zoo {

const std::filesystem::path& base_library() {
  static const std::filesystem::path file = [] {
    static const char within_library = 0;
    Dl_info library{};
    dladdr(&within_library, &library);
    return std::filesystem::weakly_canonical(library.dli_fname);
  }();
  return file;
}

const std::filesystem::path& private_folder() {
  static const std::filesystem::path folder = base_library().parent_path() / "zoo";
  return folder;
}

const void* load_companion(const std::string& name) {
  void* const library = dlopen((private_folder() / ("lib" + name + ".so")).c_str(), RTLD_NOW | RTLD_LOCAL);
  return library != nullptr ? dlsym(library, name.c_str()) : nullptr;
}

}  // namespace zoo

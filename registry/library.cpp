#include "registry/library.h"

#include <dlfcn.h>

#include <boost/dll/shared_library.hpp>
#include <vector>

#include "zoo/text.h"

namespace zoo {
namespace {

boost::dll::shared_library& load_for_good(const std::filesystem::path& file) {
  // Never unloaded: exceptions, deleters and autograd nodes all point into a plugin's code.
  static auto* const libraries = new std::vector<boost::dll::shared_library>;
  // Bound now, or a missing symbol would end a run hours in.
  std::error_code error;
  boost::dll::shared_library library;
  try {
    library.load(file, boost::dll::load_mode::rtld_now, error);
  } catch (const std::exception& thrown) {
    throw std::runtime_error(cat("it threw while loading: ", thrown.what()));
  }
  if (error) {
    const char* reason = dlerror();
    throw std::runtime_error(cat("it cannot be loaded: ", reason != nullptr ? reason : error.message()));
  }
  return libraries->emplace_back(std::move(library));
}

}  // namespace

void* load_function(const std::filesystem::path& file, const char* name) {
  const boost::dll::shared_library& library = load_for_good(file);
  return library.has(name) ? reinterpret_cast<void*>(&library.get<void()>(name)) : nullptr;
}

}  // namespace zoo

#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "core/device/workload.h"
#include "registry/catalogue.h"

namespace zoo::api {

/// The engine in a process: its plugins, its threads and its budget of memory. There is one at a time.
class Runtime {
 public:
  struct Options {
    std::vector<std::string> plugin_dirs;
    bool tries_plugins = false;  ///< In a forked child first. See Catalogue.
  };

  explicit Runtime(const Options& options);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  const Catalogue& catalogue() const { return _catalogue; }

  /// Puts run-time flags into force for this thread's session, and the first time for the process too.
  /// `workers` is the number of sessions that are to share the threads.
  void start(const Settings& flags, const Workload& workload = {}, std::size_t workers = 1);

 private:
  /// It comes first, so that a second runtime is refused before it loads anything.
  struct Claim {
    Claim();
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();
  };

  Claim _claim;
  Catalogue _catalogue;
  std::once_flag _has_resources;
  Settings _first_flags;
};

}  // namespace zoo::api

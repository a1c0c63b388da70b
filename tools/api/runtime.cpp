#include "tools/api/runtime.h"

#include <atomic>

#include "core/predict/other_model.h"
#include "core/runtime/runtime.h"
#include "registry/search_path.h"
#include "tools/api/models.h"

namespace zoo::api {
namespace {

std::atomic<bool> is_runtime_open = false;

}  // namespace

Runtime::Claim::Claim() {
  if (is_runtime_open.exchange(true)) {
    throw InputError("this process already has a runtime. Share it, or close it first.");
  }
}

Runtime::Claim::~Claim() {
  is_runtime_open = false;
}

Runtime::Runtime(const Options& options)
    : _catalogue(plugin_files(plugin_folders(options.plugin_dirs)), options.tries_plugins) {
  offer_models([this](const std::string& model, const Assignments& flags) {
    return find_model(*this, {model, {flags}}, Use::Serve);
  });
}

Runtime::~Runtime() {
  offer_models({});
  release_resources();
}

void Runtime::start(const Settings& flags, const Workload& workload, std::size_t workers) {
  std::call_once(_has_resources, [&] {
    claim_resources(flags, workers);
    _first_flags = flags;
  });
  for (const char* shared : {"threads", "memory"}) {
    if (!flags.has(shared) || (_first_flags.has(shared) && flags.real(shared) == _first_flags.real(shared))) {
      continue;
    }
    throw InputError(flags.locate(shared) + ": the whole process shares that, and it is already set.");
  }
  prepare_session(flags, workload);
}

}  // namespace zoo::api

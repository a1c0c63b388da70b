#include "core/runtime/runtime.h"

#include <ATen/Parallel.h>
#include <dlfcn.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <set>
#include <thread>

#include "core/base/console.h"
#include "core/base/control_groups.h"
#include "core/base/format.h"
#include "core/device/device_choice.h"
#include "core/device/generator.h"
#include "core/io/byte_source.h"
#include "core/io/files.h"
#include "core/memory/allocator.h"
#include "core/settings/declarations.h"
#include "zoo/parallel.h"
#include "zoo/text.h"
#include "zoo/weights.h"

namespace zoo {
namespace {

/// libtorch warns programmers, of things that no user can act on.
class WarningsToLogFile : public c10::WarningHandler {
 public:
  void process(const c10::Warning& warning) override {
    const std::scoped_lock lock(_mutex);
    if (_seen.insert(warning.msg()).second) log_to_file(Severity::Info, "libtorch: " + warning.msg());
  }

 private:
  std::mutex _mutex;
  std::set<std::string> _seen;
};

void start_device(const Settings& settings, const Workload& workload) {
  const DeviceChoice choice = choose_device(settings, workload);
  Placement& placement = Session::current().placement = {.precision = choice.precision};
  if (choice.back_end != nullptr) {
    placement.device =
        &open_accelerator(choice.index, [&] { return choice.back_end->open_device(choice.index); });
  }
  if (const std::optional<DeviceMemory> memory = device().memory(); memory && settings.has("device-memory")) {
    if (settings.real("device-memory") > static_cast<double>(memory->limit)) {
      throw InputError(cat(settings.locate("device-memory"), ": the device has only ",
                           format_bytes(static_cast<double>(memory->limit)), '.'));
    }
    device().limit_memory(settings.integer("device-memory"));
  }
  if (settings.boolean("deterministic")) make_deterministic();
  connect_ranks_to_device();
}

}  // namespace

void check_runtime_flags(const Settings& settings, Problems& problems) {
  if (!leaves_device_open(settings)) problems.attempt([&] { choose_device(settings); });
  try {
    set_text_encoding(settings.text("encoding"));
  } catch (const InputError& error) {
    problems.add(cat(settings.locate("encoding"), ": ", error.what()));
  }
  // Nothing but loading the libraries has happened yet, and their code is paged in as it is used.
  const double least = static_cast<double>(resident_bytes()) + (80 << 20);
  if (settings.has("memory") && settings.real("memory") < least) {
    problems.add(cat(settings.locate("memory"), ": zoo and libtorch need about ", format_bytes(least),
                     " before any data or model. Give more than that."));
  }
}

void limit_memory(const Settings& settings) {
  if (!settings.has("memory")) return;
  set_memory_budget(settings.integer("memory"));
  install_tensor_allocator();
}

void claim_resources(const Settings& flags, std::size_t workers) {
  // oneDNN keeps code and buffers for 1,024 shapes, unseen by the budget, and lengths vary without end.
  setenv("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "384", /*replace=*/0);
  // libtorch's profiler would report the lack of a GPU as an error.
  setenv("KINETO_LOG_LEVEL", "5", /*replace=*/0);
  const std::size_t threads = flags.optional_integer("threads").value_or(usable_cpus());
  at::set_num_threads(static_cast<int>(std::max<std::size_t>(threads / workers, 1)));
  set_memory_budget(flags.has("memory") ? flags.integer("memory")
                                        : available_memory() / ranks().seat.local_size);
  install_tensor_allocator();
  route_random_numbers();
}

void release_resources() {
  set_memory_budget(no_memory_budget);
  release_tensor_cache();
}

void prepare_session(const Settings& flags, const Workload& workload) {
  set_text_encoding(flags.text("encoding"));
  Session::current().cache_dir = cache_dir_of(flags);
  prepare_thread();
  start_device(flags, workload);
}

void prepare_thread() {
  static auto* const handler = new WarningsToLogFile;
  c10::WarningUtils::set_warning_handler(handler);
  at::internal::lazy_init_num_threads();
}

void make_deterministic() {
  if (compute_device().is_cpu()) return;
  at::globalContext().setDeterministicAlgorithms(true, /*warn_only=*/false);
  at::globalContext().setDeterministicFillUninitializedMemory(false);
}

std::string describe_runtime() {
  constexpr std::array precisions{"fp32", "bf16", "fp16", "int8"};
  std::string text = cat(device().describe(), ", ",
                         precisions.at(static_cast<std::size_t>(Session::current().placement.precision)),
                         ", ", count_of(at::get_num_threads(), "thread"), ", at most ",
                         format_bytes(static_cast<double>(memory_budget())), " of memory");
  if (const std::optional<DeviceMemory> memory = device().memory()) {
    text += cat(" and ", format_bytes(static_cast<double>(memory->limit)), " of the device's");
  }
  return ranks().is_alone() ? text : cat(ranks().seat.size, " ranks; the first has ", text);
}

std::string message_of(const std::exception& error) {
  if (dynamic_cast<const c10::OutOfMemoryError*>(&error) != nullptr) {
    return cat("out of memory: ", Shortfall().explain(), '.');
  }
  const auto* from_libtorch = dynamic_cast<const c10::Error*>(&error);
  return from_libtorch != nullptr ? from_libtorch->what_without_backtrace() : error.what();
}

int usable_cpus() {
  cpu_set_t allowed;
  const int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  const int machine =
      std::min(static_cast<int>(std::thread::hardware_concurrency()), cpus_allowed_by_groups());
  return std::max(std::min(count, machine / static_cast<int>(ranks().seat.local_size)), 1);
}

void limit_own_threads(int count) {
  at::get_num_threads();  // Or libtorch's first operator on this thread would set the number again.
  // at::set_num_threads would change every thread. These are of whichever runtimes libtorch loaded.
  if (void* set_threads = dlsym(RTLD_DEFAULT, "omp_set_num_threads")) {
    reinterpret_cast<void (*)(int)>(set_threads)(count);
  }
  if (void* set_threads = dlsym(RTLD_DEFAULT, "MKL_Set_Num_Threads_Local")) {
    reinterpret_cast<int (*)(int)>(set_threads)(count);
  }
}

void keep_thread_serial() {
  limit_own_threads(1);
}

}  // namespace zoo

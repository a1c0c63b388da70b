#include "core/runtime/runtime.h"

#include <ATen/Parallel.h>
#include <dlfcn.h>
#include <sched.h>
#include <torch/csrc/stable/c/shim.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>

#include "core/base/format.h"
#include "core/memory/allocator.h"
#include "core/runtime/device.h"
#include "core/runtime/machine.h"
#include "zoo/parallel.h"
#include "zoo/text.h"

namespace zoo {

void check_runtime_flags(const Settings& settings, Problems& problems) {
  const std::string& name = settings.text("device");
  if (name == "cuda" || name.starts_with("cuda:")) {
    problems.add(
        cat(settings.locate("device"), ": no GPU can be used: ", why_no_gpu(), ". Use --device cpu."));
  } else if (name != "auto" && name != "cpu") {
    problems.add(cat(settings.locate("device"), ": expected auto or cpu; found ", quote(name), '.'));
  }
  if (settings.has("device-memory")) {
    problems.add(cat(settings.locate("device-memory"), ": has no effect on the CPU. Use --memory."));
  }
  // Nothing but loading the libraries has happened yet, and their code is paged in as it is used.
  const double least = static_cast<double>(resident_bytes()) + (80 << 20);
  if (settings.has("memory") && settings.real("memory") < least) {
    problems.add(cat(settings.locate("memory"), ": zoo and libtorch need about ", format_bytes(least),
                     " before any data or model. Give more than that."));
  }
}

void start_runtime(const Settings& settings) {
  // oneDNN keeps code and buffers for 1,024 shapes, unseen by the budget, and lengths vary without end.
  setenv("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "384", /*replace=*/0);
  at::set_num_threads(static_cast<int>(settings.optional_integer("threads").value_or(usable_cpus())));
  set_memory_budget(settings.has("memory") ? settings.integer("memory") : available_memory());
  install_tensor_allocator();
}

std::string describe_runtime() {
  return cat(device().describe(), ", ", count_of(at::get_num_threads(), "thread"), ", at most ",
             format_bytes(static_cast<double>(memory_budget())), " of memory");
}

std::string message_of(const std::exception& error) {
  const auto* from_libtorch = dynamic_cast<const c10::Error*>(&error);
  return from_libtorch != nullptr ? from_libtorch->what_without_backtrace() : error.what();
}

int usable_cpus() {
  cpu_set_t allowed;
  int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  double quota = 0;
  double period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
    count = std::min(count, static_cast<int>(std::ceil(quota / period)));
  }
  return std::max(count, 1);
}

void keep_thread_serial() {
  at::internal::lazy_init_num_threads();
  // at::set_num_threads would change every thread. This is whichever OpenMP runtime libtorch loaded.
  if (void* set_threads = dlsym(RTLD_DEFAULT, "omp_set_num_threads")) {
    reinterpret_cast<void (*)(int)>(set_threads)(1);
  }
}

std::size_t thread_count() {
  return at::in_parallel_region() ? 1 : at::get_num_threads();
}

std::size_t part_count(std::size_t size, std::size_t grain) {
  return std::clamp<std::size_t>(size / std::max<std::size_t>(grain, 1), 1, thread_count());
}

void parallel_parts(std::size_t size, std::size_t parts,
                    const std::function<void(std::size_t, std::size_t, std::size_t)>& body) {
  std::vector<std::exception_ptr> errors(parts);
  auto run = [&](std::size_t first, std::size_t last) {
    for (std::size_t part = first; part < last; ++part) {
      try {
        body(part, size * part / parts, size * (part + 1) / parts);
      } catch (...) {
        errors[part] = std::current_exception();
      }
    }
  };
  // at::parallel_for is a template that silently runs on one thread unless its caller is built with OpenMP.
  // This entry point is compiled inside libtorch.
  const auto trampoline = [](std::int64_t first, std::int64_t last, void* context) {
    (*static_cast<decltype(run)*>(context))(first, last);
  };
  if (torch_parallel_for(0, static_cast<std::int64_t>(parts), 1, trampoline, &run) != 0) {
    throw std::runtime_error("libtorch could not start its threads");
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace zoo

#include <sys/utsname.h>

#include <cmath>

#include "core/base/budget.h"
#include "core/base/format.h"
#include "core/base/version.h"
#include "core/check/conformance.h"
#include "core/device/device_choice.h"
#include "core/device/machine.h"
#include "core/io/files.h"
#include "core/runtime/runtime.h"
#include "tools/zoo/engine.h"
#include "tools/zoo/options.h"
#include "zoo/parallel.h"
#include "zoo/stamp.h"
#include "zoo/text.h"

namespace zoo::cli {

int run_doctor(const Arguments& arguments, api::Runtime& runtime) {
  const Catalogue& catalogue = runtime.catalogue();
  arguments.require_words(0, 0);
  const fs::path cache_dir = cache_dir_of(start_plain_runtime(arguments, runtime));
  const PluginStamp host;
  utsname system{};
  uname(&system);

  Json report{
      {"zoo", cat(version(), ", plugin SDK ", host.sdk_major, '.', host.sdk_minor)},
      {"libtorch", host.torch_version},
      {"compiler", cat(host.compiler, ", ", host.abi)},
      {"system", cat(system.sysname, ' ', system.release, ' ', system.machine)},
      {"cpu", cat(cpu_name(), ", ", usable_cpus(), " usable, ", thread_count(), " used")},
      {"cpu_features", join(cpu_features(), " ")},
      {"memory", cat(format_bytes(static_cast<double>(available_memory())), " available; the budget is ",
                     format_bytes(static_cast<double>(memory_budget())))},
      {"gpu", describe_gpus()},
      {"device", device().describe()}};
  bool is_healthy = true;
  const auto probe = [&](const char* name, const std::function<std::string()>& test) {
    try {
      report[name] = test();
    } catch (const std::exception& error) {
      report[name] = "FAILED: " + message_of(error);
      is_healthy = false;
    }
  };
  probe("cache", [&] {
    File::temporary(cache_dir).write("test");
    return cat(cache_dir.native(), ", ", format_bytes(static_cast<double>(fs::space(cache_dir).available)),
               " free");
  });
  probe("self_test",
        [] { return cat("passed; matrix products at ", std::round(run_self_test()), " GFLOP/s"); });

  std::vector<std::vector<std::string>> rows;
  for (const auto& [name, value] : report.items()) rows.push_back({name, value.get<std::string>()});
  report["plugins"] = plugins_json(catalogue);
  print(arguments.has("json") ? to_text(report, 2)
                              : cat(format_table(rows), "\nplugins\n", plugins_text(catalogue)));
  return is_healthy ? 0 : 1;
}

}  // namespace zoo::cli

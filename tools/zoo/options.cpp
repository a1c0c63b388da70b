#include "tools/zoo/options.h"

#include "core/runtime/runtime.h"
#include "core/settings/builder.h"
#include "core/settings/declarations.h"

namespace zoo::cli {

Settings checked_options(const Arguments& arguments, const std::vector<Setting>& declared,
                         Problems& problems) {
  Layer given;
  for (const Setting& setting : declared) {
    if (arguments.has(setting.key)) {
      given.push_back({.key = setting.key,
                       .values = arguments.values(setting.key),
                       .origin = {Origin::Kind::Flag, "--" + setting.key}});
    }
  }
  SettingsBuilder builder(declared, problems);
  builder.apply(given);
  return builder.finish();
}

Settings start_plain_runtime(const Arguments& arguments) {
  Problems problems;
  SettingsBuilder builder(runtime_flags(), problems);
  builder.apply(arguments.settings);
  Settings settings = builder.finish();
  check_runtime_flags(settings, problems);
  problems.raise();
  start_runtime(settings);
  return settings;
}

}  // namespace zoo::cli

#include "tools/zoo/options.h"

#include <algorithm>

#include "core/runtime/runtime.h"
#include "core/settings/builder.h"
#include "core/settings/declarations.h"
#include "zoo/text.h"

namespace zoo::cli {

Settings checked_options(const Arguments& arguments, const std::vector<Setting>& declared,
                         Problems& problems) {
  Assignments given;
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

Settings start_plain_runtime(const Arguments& arguments, api::Runtime& runtime) {
  Problems problems;
  const std::vector<Setting> flags = runtime_flags();
  SettingsBuilder builder(flags, problems);
  std::vector<std::string> names;
  names.reserve(flags.size());
  for (const Setting& flag : flags) names.push_back("--" + flag.key);
  for (const Assignment& given : arguments.settings) {
    if (std::ranges::count(flags, given.key, &Setting::key) > 0) continue;
    builder.refuse(given.key, no_such_flag(arguments.command, did_you_mean("--" + given.key, names)));
  }
  builder.apply(arguments.settings);
  Settings settings = builder.finish();
  check_runtime_flags(settings, problems);
  problems.raise();
  runtime.start(settings);
  return settings;
}

}  // namespace zoo::cli

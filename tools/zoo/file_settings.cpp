#include "tools/zoo/file_settings.h"

#include <algorithm>

#include "core/recipe/inputs.h"
#include "core/runtime/runtime.h"
#include "core/settings/builder.h"
#include "core/settings/declarations.h"
#include "zoo/text.h"

namespace zoo::cli {

Settings resolve_file_settings(const FamilySpec& family, std::vector<Setting> declared,
                               const std::vector<std::string>& words, const Arguments& arguments,
                               Problems& problems) {
  std::ranges::copy_if(family.settings, std::back_inserter(declared),
                       [](const Setting& setting) { return setting.scope == Scope::Files; });
  std::vector<std::string> own;
  std::ranges::transform(declared, std::back_inserter(own), &Setting::key);
  std::ranges::copy_if(inference_flags(family), std::back_inserter(declared),
                       [](const Setting& setting) { return setting.role == Setting::Role::Input; });
  std::ranges::copy(runtime_flags(), std::back_inserter(declared));

  SettingsBuilder builder(declared, problems);
  Assignments flags;
  flags.reserve(words.size() + arguments.settings.size());
  for (const std::string& word : words) {
    flags.push_back({.key = "input." + family.inputs.at(0).name,
                     .values = {word},
                     .origin = {Origin::Kind::Flag, "input"}});
  }
  for (Assignment flag : arguments.settings) {
    if (builder.peek().declares("input." + flag.key)) flag.key.insert(0, "input.");
    if (!builder.peek().declares(flag.key)) {
      builder.refuse(flag.key, no_such_flag(arguments.command, did_you_mean(flag.key, own)) +
                                   cat(" Its settings are ", join(own), '.'));
    }
    flags.push_back(std::move(flag));
  }
  builder.apply(flags);
  Settings settings = builder.finish();
  check_runtime_flags(settings, problems);
  check_inputs(family, settings, "input", true, problems);
  return settings;
}

}  // namespace zoo::cli

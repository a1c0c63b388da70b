#include "core/recipe/defaults.h"

#include "core/settings/declarations.h"
#include "zoo/text.h"

namespace zoo {

SettingsBuilder make_builder(const FamilySpec& family, const std::vector<Setting>& flags,
                             Problems& problems) {
  std::vector<Setting> declared = model_settings(family);
  for (const std::vector<Setting>& more : {runtime_flags(), flags}) {
    declared.insert(declared.end(), more.begin(), more.end());
  }
  SettingsBuilder builder(declared, problems);
  builder.alias("data.train", "data.train." + family.inputs.at(0).name);
  builder.alias("data.valid", "data.valid." + family.inputs.at(0).name);
  builder.alternatives(batch_keys);
  builder.replaces_preset(limit_keys);
  for (const char* key : {"trainer.batch_tokens", "trainer.batch_seconds", "trainer.loss", "trainer.quantile",
                          "trainer.tweedie_power", "data.weights"}) {
    if (!builder.peek().declares(key)) {
      builder.refuse(key, cat("has no effect in the ", family.name, " family."));
    }
  }
  return builder;
}

SettingsBuilder lay_for_training(const FamilySpec& family, const std::vector<Assignments>& base,
                                 const std::vector<Assignments>& users, Problems& problems) {
  SettingsBuilder builder = make_builder(family, {}, problems);
  builder.alias("batch-size", "trainer.batch_size");
  for (const Assignments& layer : base) builder.apply(layer);
  for (const Assignments& layer : users) builder.apply(layer);
  return builder;
}

Settings resolve_preset(const FamilySpec& family, const Preset& preset) {
  Problems problems;
  Settings settings =
      lay_for_training(family, {preset_assignments(preset.values, preset.name)}, {}, problems).finish();
  problems.raise();
  return settings;
}

}  // namespace zoo

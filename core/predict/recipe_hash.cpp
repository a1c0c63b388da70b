#include "core/predict/recipe_hash.h"

#include "core/base/version.h"
#include "core/predict/journal.h"
#include "zoo/text.h"

namespace zoo {

std::string recipe_hash(const SavedModel& model) {
  const Manifest& manifest = model.checkpoint.manifest();
  std::string all = cat(version(), ' ', model.recipe.family->plugin_version, '\n');
  for (const auto& [name, checksum] : manifest.files) all += cat(name, ' ', checksum.xxh3, '\n');
  if (manifest.differs_from) all += manifest.differs_from->weights.xxh3;
  for (const auto& [setting, values, origin] : model.recipe.settings.entries()) {
    if (setting.scope == Scope::Command && setting.key != "precision") continue;
    all += cat(setting.key, ' ', join(values, "\n"), '\n');
  }
  for (const SavedModel& other : model.ensemble) all += recipe_hash(other);
  return short_hash(all);
}

}  // namespace zoo

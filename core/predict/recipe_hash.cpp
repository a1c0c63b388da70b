#include "core/predict/recipe_hash.h"

#include <system_error>

#include "core/base/version.h"
#include "core/io/checksum.h"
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
    if ((setting.scope != Scope::Inference && setting.scope != Scope::Files) || !origin.is_users()) continue;
    for (const std::string& value : values) {  // Such as a glossary or a memory, which may be edited.
      if (std::error_code ignored; fs::is_regular_file(value, ignored)) {
        all += checksum_of(fs::path(value)).xxh3;
      }
    }
  }
  for (const SavedModel& other : model.ensemble) all += recipe_hash(other);
  return short_hash(all);
}

}  // namespace zoo

#include "tools/api/foreign_config.h"

#include <algorithm>
#include <utility>

#include "core/settings/builder.h"
#include "zoo/inference_importer.h"
#include "zoo/log.h"
#include "zoo/text.h"

namespace zoo::api {

ModelRequest import_foreign_config(const Runtime& runtime, ModelRequest request) {
  const std::string ending = fold(fs::path(request.model).extension().native());
  std::error_code ignored;
  const bool names_config =
      (ending == ".yml" || ending == ".yaml") && fs::is_regular_file(request.model, ignored);
  ModelRequest imported = request;
  if (names_config) {
    imported.settings.insert(imported.settings.begin(),
                             read_assignments(request.model, Origin::Kind::File, imported.problems));
  }

  std::vector<std::string> left_out;
  ForeignSettings settings(imported.settings, "", imported.problems, left_out);
  const bool is_foreign = std::ranges::any_of(runtime.catalogue().families(), [&](const FamilyEntry* entry) {
    const auto* importer = dynamic_cast<const InferenceImporter*>(entry->family.get());
    return importer != nullptr && importer->import_for_inference(settings);
  });
  if (!is_foreign) return request;
  warn_of_left_out(left_out);

  const std::optional<Assignment> run = settings.run;
  if (run && !run->values.empty()) {
    if (names_config) {
      imported.model = resolve_path(run->values[0], run->base);
    } else {
      inform(request.model, " takes the place of ", run->locate());
    }
  } else if (names_config) {
    throw InputError(cat(request.model, " names no run. Give the model, and then --config ", request.model));
  }
  return imported;
}

void warn_of_left_out(const std::vector<std::string>& left_out) {
  if (left_out.empty()) return;
  warn(count_of(std::ssize(left_out), "key has", "keys have"), " no counterpart in zoo, and no effect:\n  ",
       join(left_out, "\n  "));
}

}  // namespace zoo::api

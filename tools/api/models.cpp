#include "tools/api/models.h"

#include "core/runtime/runtime.h"
#include "registry/preset_file.h"
#include "tools/api/foreign_config.h"
#include "tools/api/workload.h"
#include "zoo/text.h"
#include "zoo/text_encoder.h"

namespace zoo::api {
namespace {

SavedModel find_in_own_terms(const Runtime& runtime, const ModelRequest& request, Use use) {
  Problems problems = request.problems;
  std::optional<SavedModel> found;
  problems.attempt([&] {
    Checkpoint checkpoint = find_checkpoint(runtime, request);
    if (runtime.catalogue().find_preset(request.model) != nullptr && checkpoint.is_imported() &&
        checkpoint.manifest().model != request.model &&
        checkpoint.manifest().files.contains(TextEncoder::config_file)) {
      throw InputError(cat(request.model, " comes only with an encoder. Train it first, with 'zoo train ",
                           request.model, " ... -o RUN', and name the run here."));
    }
    Recipe recipe = runtime.catalogue().recipe(checkpoint.manifest());
    if (request.extensions != nullptr) recipe.extensions = request.extensions;
    std::vector<Assignments> layers = request.settings;
    if (const PresetFile* file = runtime.catalogue().find_preset_file(request.model)) {
      layers.insert(layers.begin(), file->for_inference());
    }
    resolve_inference(recipe, checkpoint, use, layers, problems);
    found.emplace(SavedModel{std::move(checkpoint), std::move(recipe)});
  });
  problems.raise();
  SavedModel saved =
      std::move(found).value();  // NOLINT(bugprone-unchecked-optional-access): else `raise` threw.

  for (const std::string& other : request.ensemble) {
    const ModelRequest member{other, request.settings};
    const std::string family = find_checkpoint(runtime, member).manifest().family;
    if (family != saved.checkpoint.manifest().family) {
      throw InputError(
          cat("--ensemble: ", other, " is of the ", family, " family, and ", request.model, " is not."));
    }
    saved.ensemble.push_back(find_in_own_terms(runtime, member, use));
  }
  return saved;
}

}  // namespace

Checkpoint find_checkpoint(const Runtime& runtime, const ModelRequest& request) {
  const Catalogue& catalogue = runtime.catalogue();
  const std::string& model = request.model;
  if (catalogue.find_preset(model) != nullptr && !catalogue.extensions().names_model(model)) {
    throw InputError(cat(model, " comes without weights. Train it first, with 'zoo train ", model,
                         " ... -o RUN', and name the run here. Write ./", model,
                         " for a folder of that name."));
  }

  // Importing a model needs the cache and the bound on memory before its settings can be read.
  Problems found_again_later;
  SettingsBuilder builder(runtime_flags(), found_again_later);
  for (Assignments source : request.settings) {
    std::erase_if(source,
                  [](const Assignment& given) { return given.key != "cache-dir" && given.key != "memory"; });
    builder.apply(source);
  }
  const Settings flags = builder.finish();
  limit_memory(flags);
  return open_model(model, catalogue.extensions(), cache_dir_of(flags));
}

SavedModel find_model(const Runtime& runtime, const ModelRequest& request, Use use) {
  return find_in_own_terms(runtime, import_foreign_config(runtime, request), use);
}

std::shared_ptr<const Model> load_model(Runtime& runtime, const SavedModel& saved) {
  runtime.start(saved.recipe.settings, workload_of(saved));
  return std::make_shared<const Model>(Model::for_inference(saved));
}

ModelScope::ModelScope(const Model& model) {
  Session::current().placement = model.placement();
  Session::current().cache_dir = cache_dir_of(model.settings());
  prepare_thread();
  _precision.emplace();
}

}  // namespace zoo::api

#include "tools/zoo/saved_model.h"

#include "core/model/open_model.h"
#include "core/runtime/runtime.h"
#include "core/settings/builder.h"
#include "core/settings/declarations.h"
#include "zoo/text.h"

namespace zoo::cli {
namespace {

/// Importing a model needs the cache and the bound on memory before its settings can be read.
Checkpoint open_checkpoint(const std::string& model, const Catalogue& catalogue,
                           const std::vector<Layer>& users) {
  Problems found_again_later;
  SettingsBuilder builder(runtime_flags(), found_again_later);
  for (Layer layer : users) {
    std::erase_if(layer,
                  [](const Assignment& given) { return given.key != "cache-dir" && given.key != "memory"; });
    builder.apply(layer);
  }
  const Settings flags = builder.finish();
  limit_memory(flags);
  return open_model(model, catalogue.extensions(), cache_dir_of(flags));
}

}  // namespace

SavedModel open_saved_model(const std::string& model, const Catalogue& catalogue, Use use,
                            const std::vector<Layer>& users, Problems problems) {
  std::optional<SavedModel> saved;
  problems.attempt([&] {
    if (const Preset* preset = catalogue.find_preset(model);
        preset != nullptr && !catalogue.extensions().names_model(model)) {
      throw InputError(cat(model, " comes without weights. Train it first, with 'zoo train ", model,
                           " ... -o RUN', and name the run here. Write ./", model,
                           " for a folder of that name."));
    }
    Checkpoint checkpoint = open_checkpoint(model, catalogue, users);
    Recipe recipe = catalogue.recipe(checkpoint.manifest().model, checkpoint.manifest().family);
    resolve_inference(recipe, checkpoint, use, users, problems);
    saved.emplace(SavedModel{std::move(checkpoint), std::move(recipe)});
  });
  problems.raise();
  return std::move(saved).value();  // NOLINT(bugprone-unchecked-optional-access): else `raise` threw.
}

std::vector<Layer> inference_layers(const Arguments& arguments, Problems& problems) {
  if (arguments.plain.empty()) arguments.require_words(1, SIZE_MAX);
  std::vector<Layer> users;
  for (const std::string& file : arguments.values("config")) {
    users.push_back(read_layer(file, Origin::Kind::File, problems));
  }

  Layer& flags = users.emplace_back();
  for (const std::string& input : std::span(arguments.plain).subspan(1)) {
    flags.push_back({.key = "input", .values = {input}, .origin = {Origin::Kind::Flag, "input"}});
  }
  flags.insert(flags.end(), arguments.settings.begin(), arguments.settings.end());
  return users;
}

SavedModel open_for_inference(const Arguments& arguments, const Catalogue& catalogue, Use use) {
  Problems problems = arguments.problems;
  const std::vector<Layer> users = inference_layers(arguments, problems);
  SavedModel saved = open_saved_model(arguments.plain[0], catalogue, use, users, problems);
  for (const std::string& other : arguments.values("ensemble")) {
    const std::string family = open_checkpoint(other, catalogue, users).manifest().family;
    if (family != saved.checkpoint.manifest().family) {
      throw InputError(
          cat("--ensemble: ", other, " is of the ", family, " family, and ", arguments.plain[0], " is not."));
    }
    saved.ensemble.push_back(open_saved_model(other, catalogue, use, users, {}));
  }
  start_runtime(saved.recipe.settings);
  return saved;
}

}  // namespace zoo::cli

#include "tools/api/describe.h"

#include "core/metrics/scoreboard.h"
#include "core/predict/inference.h"
#include "core/records/describe.h"
#include "core/settings/builder.h"
#include "core/settings/value.h"
#include "core/store/store.h"
#include "tools/api/tune/space.h"
#include "zoo/text.h"

namespace zoo::api {
namespace {

Json describe_family(const Recipe& recipe, const Schemas& schemas) {
  const FamilySpec& family = recipe.family->spec;
  Json json{{"inputs", Json::array()}, {"metrics", Json::array()}, {"losses", Json::array()}};
  json["schemas"] = {{"inputs", records::schema_json(schemas.inputs)},
                     {"results", records::schema_json(schemas.results)}};
  for (const InputSpec& input : family.inputs) {
    json["inputs"].push_back({{"name", input.name}, {"help", input.help}});
  }
  for (const MetricSpec& metric : recipe.extensions->metrics) {
    if (suits(metric, family.outputs)) {
      json["metrics"].push_back({{"name", metric.name}, {"help", metric.summary}});
    }
  }
  for (const Loss& loss : recipe.extensions->losses) {
    if (family.takes_loss) json["losses"].push_back({{"name", loss.name}, {"help", loss.summary}});
  }
  return json;
}

Schemas schemas_of(SavedModel saved) {
  // The loss is no part of a prediction, and its plugin may be absent.
  std::vector<Settings::Entry> entries = saved.recipe.settings.entries();
  for (Settings::Entry& entry : entries) {
    if (entry.setting.key == "trainer.loss") entry.values.clear();
  }
  saved.recipe.settings = Settings(std::move(entries));
  const Model model = Model::without_weights(saved);
  return model.task().traits().predicts ? Inference(model).schemas() : Schemas();
}

std::string help_of(const Setting& setting) {
  std::string help = setting.help;
  if (!setting.choices.empty()) help += cat(" One of ", join(setting.choices), '.');
  if (!setting.condition_key.empty()) {
    help += cat(" Only with ", setting.condition_key, setting.condition_values.empty() ? "" : " ",
                join(setting.condition_values, " or "), '.');
  }
  return help;
}

bool may_be_saved(const std::string& name) {
  if (std::error_code ignored; name.find_first_of("/:") != std::string::npos || fs::exists(name, ignored)) {
    return true;
  }
  const std::optional<ModelName> stored = ModelName::match(name);
  return stored && Store().has_repository(*stored);
}

Description describe_preset(const Preset& preset, Recipe recipe) {
  recipe.settings = resolve_preset(recipe.family->spec, preset);
  const Schemas schemas = declared_schemas(recipe.family->spec);
  Json json{{"name", preset.name}, {"summary", preset.summary}, {"family", recipe.family->spec.name}};
  json.update(describe_family(recipe, schemas));
  if (preset.weights) json["weights"] = preset.weights->provenance;
  json["search"] = tune::default_space(preset, recipe.settings);
  for (const Settings::Entry& entry : recipe.settings.entries()) {
    const Setting& setting = entry.setting;
    if (setting.scope == Scope::Command) continue;
    json["settings"].push_back({{"key", setting.key},
                                {"default", spell(entry)},
                                {"takes", describe_values(setting)},
                                {"help", help_of(setting)}});
  }
  return {std::move(json), schemas, std::move(recipe)};
}

}  // namespace

Json describe(const SavedModel& saved, const Schemas& schemas) {
  Json json = manifest_json(saved.checkpoint.manifest());
  const fs::path& place = saved.checkpoint.place();
  json["folder"] = (saved.checkpoint.is_folder() ? fs::absolute(place) : place).native();
  json.update(describe_family(saved.recipe, schemas));
  for (const Settings::Entry& entry : saved.recipe.settings.entries()) {
    if (entry.setting.scope == Scope::Command || !is_in_force(saved.recipe.settings, entry.setting)) continue;
    json["settings"][entry.setting.key] = spell(entry);
  }
  return json;
}

Description describe(const Runtime& runtime, const std::string& name) {
  const Catalogue& catalogue = runtime.catalogue();
  if (catalogue.find_preset(name) != nullptr || !may_be_saved(name)) {
    const Preset& preset = catalogue.preset(name);
    return describe_preset(preset, catalogue.recipe(preset));
  }
  return describe_model(runtime, {name});
}

Description describe_model(const Runtime& runtime, const ModelRequest& request) {
  const SavedModel saved = find_model(runtime, request, Use::Inspect);
  saved.checkpoint.verify_all();
  const Schemas schemas = schemas_of(saved);
  return {describe(saved, schemas), schemas, saved.recipe, saved.checkpoint};
}

}  // namespace zoo::api

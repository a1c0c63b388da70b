#include <algorithm>

#include "core/base/format.h"
#include "core/metrics/scoreboard.h"
#include "core/predict/inference.h"
#include "core/records/describe.h"
#include "core/settings/builder.h"
#include "core/settings/value.h"
#include "tools/zoo/engine.h"
#include "tools/zoo/requests.h"
#include "zoo/text.h"

namespace zoo::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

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

std::string family_text(const Json& family) {
  std::string text;
  for (const auto& [key, title] :
       {std::pair{"inputs", "Inputs"}, {"metrics", "Metrics"}, {"losses", "Losses"}}) {
    Rows rows;
    for (const Json& item : family[key]) rows.push_back({item["name"], item["help"]});
    if (!rows.empty()) text += cat('\n', title, '\n', format_table(rows, "  "));
  }
  return text;
}

std::string schemas_text(const Schemas& schemas) {
  std::string text;
  for (const auto& [schema, title] :
       {std::pair{&schemas.inputs, "A prediction takes"}, {&schemas.results, "A prediction gives"}}) {
    Rows rows;
    for (const records::Field& field : *schema) {
      rows.push_back(
          {printable(field.name), records::describe_type(field) + (field.is_optional ? ", at times" : "")});
    }
    if (!rows.empty()) text += cat('\n', title, '\n', format_table(rows, "  "));
  }
  return text;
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

void print_preset(const Preset& preset, Recipe recipe, bool as_json) {
  recipe.settings = resolve_preset(recipe.family->spec, preset);
  const Schemas schemas = declared_schemas(recipe.family->spec);
  const Json family = describe_family(recipe, schemas);
  Json json{{"name", preset.name}, {"summary", preset.summary}, {"family", recipe.family->spec.name}};
  json.update(family);
  if (preset.weights) json["weights"] = preset.weights->provenance;
  Rows rows;
  for (const Settings::Entry& entry : recipe.settings.entries()) {
    const Setting& setting = entry.setting;
    if (setting.scope == Scope::Command) continue;
    rows.push_back({setting.key, spell(entry), help_of(setting)});
    json["settings"].push_back({{"key", setting.key},
                                {"default", spell(entry)},
                                {"takes", describe_values(setting)},
                                {"help", help_of(setting)}});
  }
  print(as_json
            ? to_text(json, 2)
            : cat(preset.name, ": ", preset.summary, "\nFamily ", recipe.family->spec.name,
                  ", from the plugin ", recipe.family->plugin, ' ', recipe.family->plugin_version, '\n',
                  preset.weights ? cat("\nIt comes with weights\n", preset.weights->provenance, '\n') : "",
                  family_text(family), schemas_text(schemas), "\nSettings, with their defaults\n",
                  format_table(rows, "  ")));
}

void print_saved(const SavedModel& saved, bool as_json) {
  saved.checkpoint.verify_all();
  const Manifest& manifest = saved.checkpoint.manifest();
  const Schemas schemas = schemas_of(saved);
  const Json family = describe_family(saved.recipe, schemas);
  Json json = manifest_json(manifest);
  json.update(family);
  Rows settings;
  for (const Settings::Entry& entry : saved.recipe.settings.entries()) {
    if (entry.setting.scope == Scope::Command || !is_in_force(saved.recipe.settings, entry.setting)) continue;
    settings.push_back({entry.setting.key, printable(spell(entry))});
    json["settings"][entry.setting.key] = spell(entry);
  }
  const Rows facts{
      {"Model", printable(manifest.model)},
      {"Folder", printable(saved.checkpoint.folder().native()) + " (all checksums match)"},
      {"Made by", printable(cat("zoo ", manifest.zoo_version, " with the plugin ", manifest.plugin, ' ',
                                manifest.plugin_version))},
      {"Made from", manifest.parents.empty() ? "scratch" : printable(join(manifest.parents))},
      {"Step", with_commas(manifest.step)},
      {"Validation", manifest.scores.empty() ? "not evaluated" : printable(manifest.scores.text())}};
  print(as_json ? to_text(json, 2)
                : cat(format_table(facts), family_text(family), schemas_text(schemas),
                      "\nSettings it was trained with\n", format_table(settings, "  ")));
}

}  // namespace

int run_info(const Arguments& arguments, api::Runtime& runtime) {
  const Catalogue& catalogue = runtime.catalogue();
  arguments.require_words(1, 1);
  const std::string& name = arguments.plain[0];
  std::error_code ignored;
  const bool is_path = name.find_first_of("/:") != std::string::npos || fs::exists(name, ignored);
  if (is_path && catalogue.find_preset(name) == nullptr) {
    print_saved(api::find_model(runtime, {name}, Use::Inspect), arguments.has("json"));
  } else {
    const Preset& preset = catalogue.preset(name);
    print_preset(preset, catalogue.recipe(preset), arguments.has("json"));
  }
  return 0;
}

}  // namespace zoo::cli

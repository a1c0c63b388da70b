#include "core/base/format.h"
#include "core/records/describe.h"
#include "tools/api/describe.h"
#include "tools/zoo/engine.h"
#include "zoo/log.h"
#include "zoo/text.h"

namespace zoo::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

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

std::string preset_text(const api::Description& preset) {
  const Json& json = preset.json;
  const FamilyEntry& family = *preset.recipe.family;
  Rows rows;
  for (const Json& setting : json["settings"]) {
    rows.push_back({setting["key"], setting["default"], setting["help"]});
  }
  Rows space;
  for (const auto& [key, values] : json["search"].items()) {
    space.push_back({"search." + key, values.get<std::string>()});
  }
  const std::string weights = json.value("weights", "");
  return cat(preset.recipe.name, ": ", json.value("summary", ""), "\nFamily ", family.spec.name,
             ", from the plugin ", family.plugin, ' ', family.plugin_version, '\n',
             json.contains("weights") ? cat("\nIt comes with weights\n", weights, '\n') : "",
             family_text(json), schemas_text(preset.schemas), "\nWhat zoo tune searches by default\n",
             format_table(space, "  "), "\nSettings, with their defaults\n", format_table(rows, "  "));
}

std::string saved_text(const api::Description& saved, const Checkpoint& checkpoint) {
  const Manifest& manifest = checkpoint.manifest();
  Rows settings;
  for (const auto& [key, value] : saved.json["settings"].items()) {
    settings.push_back({key, printable(value.get<std::string>())});
  }
  const Rows facts{
      {"Model", printable(manifest.model)},
      {checkpoint.is_folder() ? "Folder" : "From",
       printable(checkpoint.place().native()) + " (all checksums match)"},
      {"Made by", printable(cat("zoo ", manifest.zoo_version, " with the plugin ", manifest.plugin, ' ',
                                manifest.plugin_version))},
      {"Made from", manifest.parents.empty() ? "scratch" : printable(join(manifest.parents))},
      {"Step", with_commas(manifest.step)},
      {"Validation", manifest.scores.empty() ? "not evaluated" : printable(manifest.scores.text())}};
  return cat(format_table(facts), family_text(saved.json), schemas_text(saved.schemas),
             "\nSettings it was trained with\n", format_table(settings, "  "));
}

}  // namespace

int run_info(const Arguments& arguments, api::Runtime& runtime) {
  arguments.require_words(1, 1);
  const api::Description found = api::describe(runtime, arguments.plain[0]);
  if (arguments.has("json")) {
    print(to_text(found.json, 2));
  } else {
    print(found.checkpoint ? saved_text(found, *found.checkpoint) : preset_text(found));
  }
  return 0;
}

}  // namespace zoo::cli

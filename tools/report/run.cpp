#include "tools/report/run.h"

#include <fstream>

#include "core/model/resolve.h"
#include "core/recipe/inputs.h"
#include "core/settings/builder.h"
#include "core/settings/value.h"
#include "core/train/history.h"
#include "core/train/run_folder.h"
#include "tools/api/models.h"
#include "zoo/outputs.h"
#include "zoo/text.h"

namespace zoo::report {
namespace {

void read_curves(const fs::path& file, Run& run) {
  note_reading(file);
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    const Json record = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!record.is_object() || !record.contains("step") || !record["step"].is_number()) {
      continue;  // A kill may cut the last line short.
    }
    const bool is_validation = record.value("split", Json()) == "valid";
    for (const auto& [key, value] : record.items()) {
      const bool is_shown = is_validation
                                ? key != "step" && key != "epoch" && key.find('/') == std::string::npos
                                : key == "loss" || key == "lr";
      if (!is_shown || !value.is_number()) continue;
      const std::string title =
          key == "lr" ? "learning rate" : cat(is_validation ? "validation " : "training ", key);
      auto curve = std::ranges::find(run.curves, title, &Plot::Series::name);
      if (curve == run.curves.end()) curve = run.curves.insert(curve, Plot::Series{title});
      curve->x.push_back(record["step"].get<double>());
      curve->y.push_back(value.get<double>());
    }
  }
}

}  // namespace

Json read_summary(const fs::path& folder) {
  if (std::error_code ignored; !fs::exists(RunFolder::summary_in(folder), ignored)) return Json::object();
  const Json summary =
      Json::parse(read_file(RunFolder::summary_in(folder)), nullptr, /*allow_exceptions=*/false);
  return summary.is_object() ? summary : Json::object();
}

Run read_run(const fs::path& folder, const api::Runtime& runtime) {
  if (!fs::exists(RunFolder::config_in(folder))) {
    throw InputError(
        cat(folder.native(), " holds no run. Name the folder that zoo train or zoo tune wrote."));
  }
  const bool has_last = fs::exists(folder / "last");
  if (!has_last && !fs::exists(folder / "best")) {
    throw InputError(cat(folder.native(), " holds no model yet. Let it train on, or resume it."));
  }
  const SavedModel saved = api::find_model(runtime, {folder / (has_last ? "last" : "best")}, Use::Inspect);
  note_reading(RunFolder::config_in(folder));
  Run run{folder, saved.recipe.name, read_summary(folder)};
  const Settings& settings = saved.recipe.settings;
  run.has_folds = run.summary.value("folds", Json()).is_number() ||
                  (settings.declares("trainer.folds") && settings.has("trainer.folds"));
  read_curves(folder / History::file_name, run);

  // Even a page that shows none of the data must not take its place.
  for (const char* prefix : {"data.train", "data.valid"}) {
    note_reading(gather_inputs(saved.recipe.family->spec, settings, prefix));
  }
  const Preset* preset = runtime.catalogue().find_preset(run.model);
  const Settings usual = resolve_preset(saved.recipe.family->spec, preset != nullptr ? *preset : Preset());
  for (const Settings::Entry& entry : settings.entries()) {
    if (entry.setting.scope == Scope::Command || !is_in_force(settings, entry.setting)) continue;
    const Settings::Entry& preset_entry = usual.entry(entry.setting.key);
    run.settings[entry.setting.key] = {spell(entry),
                                       spell(same_value(entry, preset_entry) ? entry : preset_entry)};
  }
  return run;
}

}  // namespace zoo::report

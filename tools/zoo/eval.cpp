#include <iomanip>

#include "core/base/format.h"
#include "core/import/import.h"
#include "core/model/inputs.h"
#include "core/predict/inference.h"
#include "core/runtime/runtime.h"
#include "tools/zoo/saved_model.h"
#include "zoo/text.h"

namespace zoo::cli {

namespace {

/// A preset of the one family that declares all the sections' keys among the flags.
const Preset& preset_for_flags(const Arguments& arguments, const Catalogue& catalogue) {
  std::map<std::string, std::string> candidates;
  for (const ListedModel& model : catalogue.listing()) {
    const Settings declared = resolve_preset(catalogue.recipe(catalogue.preset(model.name)).family->spec, {});
    const auto is_declared = [&](const Assignment& given) {
      return !given.key.starts_with("data.") || declared.declares(given.key);
    };
    if (std::ranges::all_of(arguments.settings, is_declared)) candidates.emplace(model.family, model.name);
  }
  if (candidates.size() == 1) return catalogue.preset(candidates.begin()->second);
  throw InputError(
      "--predictions: say what is predicted, with a MODEL before the input, or for a table with "
      "--data.target.");
}

/// The first word is a MODEL, a name without weights, or already an input.
EvaluationResult score_file(const Arguments& arguments, const Catalogue& catalogue, const std::string& path) {
  arguments.require_words(1, SIZE_MAX);
  if (arguments.has("ensemble")) throw InputError("--ensemble has no effect with --predictions.");
  const std::string& first = arguments.plain[0];
  const Preset* preset = catalogue.extensions().names_model(first) ? nullptr : catalogue.find_preset(first);
  Arguments named = arguments;
  if (std::error_code ignored; first == "-" || (fs::is_regular_file(first, ignored) && !is_foreign(first))) {
    preset = &preset_for_flags(arguments, catalogue);
    named.plain.insert(named.plain.begin(), preset->name);
  }
  if (preset == nullptr) {
    const SavedModel saved = open_for_inference(arguments, catalogue, Use::Evaluate);
    return evaluate_predictions(saved.recipe, &saved.checkpoint, input_file(path));
  }
  Problems problems = arguments.problems;
  Recipe recipe = catalogue.recipe(*preset);
  resolve_untrained(recipe, *preset, Use::Score, inference_layers(named, problems), problems);
  problems.raise();
  start_runtime(recipe.settings);
  return evaluate_predictions(recipe, nullptr, input_file(path));
}

}  // namespace

int run_eval(const Arguments& arguments, const Catalogue& catalogue) {
  const std::optional<std::string> predictions = arguments.value("predictions");
  const EvaluationResult result =
      predictions ? score_file(arguments, catalogue, *predictions)
                  : evaluate_saved(open_for_inference(arguments, catalogue, Use::Evaluate));

  Json json = result.scores;
  json["examples"] = result.examples;
  json["inputs"] = result.inputs;
  if (!result.signatures.empty()) json["signatures"] = result.signatures;
  std::vector<std::vector<std::string>> rows;
  for (const auto& [name, value] : result.scores) {
    rows.push_back({name, std::isnan(value) ? "undefined" : cat(std::setprecision(7), value)});
    if (result.signatures.contains(name)) rows.back().push_back(result.signatures.at(name));
  }
  print(arguments.has("json") ? to_text(json, 2) : format_table(rows));
  return 0;
}

}  // namespace zoo::cli

#include <iomanip>

#include "core/base/format.h"
#include "core/recipe/inputs.h"
#include "tools/api/evaluate.h"
#include "tools/zoo/engine.h"
#include "tools/zoo/requests.h"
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

/// The first word is a MODEL, a preset's name, or already an input.
api::EvaluationResult score_file(const Arguments& arguments, api::Runtime& runtime, const std::string& path,
                                 const fs::path& mistakes) {
  const Catalogue& catalogue = runtime.catalogue();
  arguments.require_words(1, SIZE_MAX);
  if (arguments.has("ensemble")) throw InputError("--ensemble has no effect with --predictions.");
  const std::string& first = arguments.plain[0];
  const Preset* preset = catalogue.find_preset(first);
  Arguments named = arguments;
  if (std::error_code ignored;
      first == "-" || (fs::is_regular_file(first, ignored) && !is_model_file(first))) {
    preset = &preset_for_flags(arguments, catalogue);
    named.plain.insert(named.plain.begin(), preset->name);
  }
  if (preset == nullptr) {
    const SavedModel saved = api::find_model(runtime, model_request(arguments), Use::Evaluate);
    runtime.start(saved.recipe.settings);
    return api::evaluate_predictions(saved.recipe, &saved.checkpoint, input_file(path), mistakes);
  }
  api::ModelRequest request = model_request(named);
  Recipe recipe = catalogue.recipe(*preset);
  resolve_untrained(recipe, *preset, Use::Score, request.settings, request.problems);
  request.problems.raise();
  runtime.start(recipe.settings);
  return api::evaluate_predictions(recipe, nullptr, input_file(path), mistakes);
}

}  // namespace

int run_eval(const Arguments& arguments, api::Runtime& runtime) {
  const std::optional<std::string> predictions = arguments.value("predictions");
  const fs::path mistakes = arguments.value("output").value_or("");
  const api::EvaluationResult result =
      predictions ? score_file(arguments, runtime, *predictions, mistakes)
                  : api::evaluate(*load_named_model(arguments, runtime, Use::Evaluate), mistakes);

  std::vector<std::vector<std::string>> rows;
  for (const auto& [name, value] : result.scores) {
    rows.push_back({name, std::isnan(value) ? "undefined" : cat(std::setprecision(7), value)});
    if (result.signatures.contains(name)) rows.back().push_back(result.signatures.at(name));
  }
  print(arguments.has("json") ? to_text(result.json(), 2) : format_table(rows));
  return 0;
}

}  // namespace zoo::cli

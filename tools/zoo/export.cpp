#include "core/model/upgrade.h"
#include "core/recipe/inputs.h"
#include "tools/zoo/engine.h"
#include "tools/zoo/requests.h"

namespace zoo::cli {
namespace {

int export_model(const api::ModelRequest& request, api::Runtime& runtime, const fs::path& output) {
  const SavedModel saved = api::find_model(runtime, request, Use::Inspect);
  runtime.start(saved.recipe.settings);
  const Model model(saved.recipe, finished_assets(*saved.recipe.family, saved.checkpoint));
  model.load_weights(saved.checkpoint);
  model.task().network().eval();
  const at::NoGradGuard no_gradients;
  model.task().export_model(output);
  return 0;
}

}  // namespace

int run_export(const Arguments& arguments, api::Runtime& runtime) {
  api::ModelRequest request = model_request(arguments);
  Problems& problems = request.problems;
  if (!arguments.has("output")) problems.add("-o is missing: name the file to write.");
  const fs::path output = arguments.value("output").value_or("");
  const bool has_inputs = arguments.plain.size() > 1 || !arguments.settings.empty();
  if (runtime.catalogue().find_preset(request.model) == nullptr || !has_inputs) {
    return export_model(request, runtime, output);
  }
  const Preset& preset = runtime.catalogue().preset(request.model);
  Recipe recipe = runtime.catalogue().recipe(preset);
  resolve_untrained(recipe, preset, Use::Export, request.settings, problems);
  problems.raise();

  runtime.start(recipe.settings);
  recipe.family->family->export_examples(
      recipe.context(), gather_inputs(recipe.family->spec, recipe.settings, "input"), output);
  return 0;
}

}  // namespace zoo::cli

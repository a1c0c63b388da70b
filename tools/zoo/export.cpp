#include "core/recipe/inputs.h"
#include "tools/zoo/engine.h"
#include "tools/zoo/requests.h"

namespace zoo::cli {

int run_export(const Arguments& arguments, api::Runtime& runtime) {
  api::ModelRequest request = model_request(arguments);
  Problems& problems = request.problems;
  const Preset& preset = runtime.catalogue().preset(request.model);
  Recipe recipe = runtime.catalogue().recipe(preset);
  resolve_untrained(recipe, preset, Use::Export, request.settings, problems);
  if (!arguments.has("output")) problems.add("-o is missing: name the file to write.");
  problems.raise();

  runtime.start(recipe.settings);
  recipe.family->family->export_examples(recipe.context(),
                                         gather_inputs(recipe.family->spec, recipe.settings, "input"),
                                         arguments.value("output").value_or(""));
  return 0;
}

}  // namespace zoo::cli

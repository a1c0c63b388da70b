#include "core/export/export.h"

#include <algorithm>
#include <cctype>
#include <iterator>

#include "core/model/upgrade.h"
#include "core/recipe/inputs.h"
#include "tools/zoo/engine.h"
#include "tools/zoo/options.h"
#include "tools/zoo/requests.h"
#include "zoo/log.h"
#include "zoo/text.h"

namespace zoo::cli {
namespace {

/// The assignments that name input files: plain words, `--input.NAME` or `--NAME`, in flags or a config.
Assignments inputs_in(const api::ModelRequest& request, const FamilySpec& family) {
  Assignments inputs;
  for (const Assignments& layer : request.settings) {
    std::ranges::copy_if(layer, std::back_inserter(inputs), [&](const Assignment& given) {
      return split(given.key, '.').front() == "input" ||
             std::ranges::count(family.inputs, given.key, &InputSpec::name) > 0;
    });
  }
  return inputs;
}

/// "model.onnx" does, and "models/v1.5" does not.
bool names_file(const fs::path& output) {
  const std::string ending = output.extension();
  const bool has_ending = ending.size() > 1 && std::isalpha(static_cast<unsigned char>(ending[1])) != 0;
  return output == "-" || (has_ending && !fs::is_directory(output));
}

void export_examples(api::ModelRequest request, const Preset& preset, api::Runtime& runtime,
                     const fs::path& output) {
  Recipe recipe = runtime.catalogue().recipe(preset);
  resolve_untrained(recipe, preset, Use::Export, request.settings, request.problems);
  request.problems.raise();
  runtime.start(recipe.settings);
  recipe.family->family->export_examples(
      recipe.context(), gather_inputs(recipe.family->spec, recipe.settings, "input"), output);
}

void export_file(const SavedModel& saved, const fs::path& output) {
  const Model model(saved.recipe, finished_assets(*saved.recipe.family, saved.checkpoint));
  model.load_weights(saved.checkpoint);
  model.task().network().eval();
  const at::NoGradGuard no_gradients;
  model.task().export_model(output);
}

/// A folder gets the model as it is.
void refuse_settings(const api::ModelRequest& request, Problems& problems) {
  for (const Assignments& layer : request.settings) {
    for (const Assignment& given : layer) {
      if (given.key == "memory" || given.key == "threads" || given.key == "cache-dir") continue;
      problems.add(given.locate() + ": has no effect when a model is written as a folder.");
    }
  }
}

}  // namespace

int run_export(const Arguments& arguments, api::Runtime& runtime) {
  api::ModelRequest request = model_request(arguments);
  Problems& problems = request.problems;
  const fs::path output = arguments.value("output").value_or("");
  if (output.empty()) problems.add("-o is missing: name the file or folder to write.");
  const bool is_for_hugging_face =
      checked_options(arguments, {Setting::choice("format", {"zoo", "huggingface"}, "")}, problems)
          .text("format") == "huggingface";
  if (arguments.has("original") && !is_for_hugging_face) {
    problems.add("--original: has no effect without --format huggingface.");
  }

  const Preset* preset = runtime.catalogue().find_preset(request.model);
  if (preset != nullptr && !arguments.has("format") &&
      !inputs_in(request, runtime.catalogue().recipe(*preset).family->spec).empty()) {
    export_examples(request, *preset, runtime, output);
    return 0;
  }

  const bool is_folder = arguments.has("format") || !names_file(output);
  if (is_folder) refuse_settings(request, problems);
  const SavedModel saved = api::find_model(runtime, request, Use::Inspect);
  if (const Assignments inputs = inputs_in(request, saved.recipe.family->spec); !inputs.empty()) {
    throw InputError(inputs[0].locate() + ": a model is written without inputs. To write examples, give " +
                     "a name from 'zoo list' in its place.");
  }
  runtime.start(saved.recipe.settings);
  if (!is_folder) {
    export_file(saved, output);
    return 0;
  }
  is_for_hugging_face ? export_hugging_face(saved, arguments.value("original"), output)
                      : export_checkpoint(saved, output);
  inform("Wrote ", output.native());
  return 0;
}

}  // namespace zoo::cli

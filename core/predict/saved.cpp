#include "core/base/clock.h"
#include "core/base/format.h"
#include "core/io/atomic.h"
#include "core/model/inputs.h"
#include "core/predict/formats.h"
#include "core/predict/inference.h"
#include "core/runtime/runtime.h"
#include "core/train/evaluator.h"
#include "zoo/log.h"

namespace zoo {
namespace {

Inputs inputs_to_read(const Recipe& recipe) {
  Inputs inputs = gather_inputs(recipe.family->spec, recipe.settings, "input");
  note_reading(inputs);
  return inputs;
}

Destination destination_of(AtomicFile& file, const fs::path& path, bool as_json) {
  const fs::path name = path.extension() == ".gz" ? path.stem() : path.filename();
  return {file.stream(), path == "-" ? "" : name,
          as_json && !names_format(name.extension()) ? ".jsonl" : name.extension()};
}

}  // namespace

std::size_t batch_size_of(const Recipe& recipe) {
  return recipe.settings.optional_integer("batch-size").value_or(recipe.family->spec.batch_size);
}

EvaluationResult evaluate_predictions(const Recipe& recipe, const Checkpoint* checkpoint,
                                      const InputFile& file) {
  PipeCopies pipes(recipe.context().cache_dir);
  const Inputs inputs = pipes.replace_pipes(inputs_to_read(recipe));
  const Model model(recipe, checkpoint != nullptr
                                ? checkpoint->assets()
                                : recipe.family->family->prepare(recipe.context(), inputs, nullptr));
  const Ledger ledger;
  const Subset data = Subset::whole(
      model.task().load_predictions(inputs, pipes.replace_pipes({{{"", file}}})[0][""]), "The input");
  Evaluator evaluator(model, data, batch_size_of(recipe));
  const Scores scores = evaluator.evaluate_given().value_or(Scores());
  inform("Scored ", count_of(std::ssize(data.examples), "prediction"), " of ", file.name);
  return {data.examples.size(), scores, evaluator.signatures(),
          account_for(inputs, ledger, "input", data.examples.size(), "examples")};
}

EvaluationResult evaluate_saved(const SavedModel& saved) {
  const Recipe& recipe = saved.recipe;
  const Model model = Model::for_inference(saved);
  PipeCopies pipes(recipe.context().cache_dir);
  const Inputs inputs = pipes.replace_pipes(inputs_to_read(recipe));
  const Ledger ledger;
  const Subset data = Subset::whole(model.task().load(inputs, Purpose::Evaluation), "The input");
  Statements statements = account_for(inputs, ledger, "input", data.examples.size(), "examples");
  Evaluator evaluator(model, data, batch_size_of(recipe));
  const PrecisionScope precision_scope;
  // It packs the weights, for the evaluator too.
  const std::unique_ptr<Predictor> predictor = model.task().traits().predicts ? model.predictor() : nullptr;
  Scores scores = evaluator.evaluate().value_or(Scores());
  if (const std::unique_ptr<Scorer> scorer = predictor ? predictor->scorer(inputs) : nullptr) {
    const Predicted predicted = predict(model, *predictor, inputs, batch_size_of(recipe), *scorer, nullptr);
    if (predicted.shortfall) throw PartialResult(*predicted.shortfall);
    // This was a second reading, and the one that the scorer's figures stand on.
    for (const Statement& second : predicted.inputs) {
      std::erase_if(statements, [&](const Statement& first) {
        return first.input == second.input && first.unit == second.unit;
      });
      statements.push_back(second);
    }
    for (const auto& [name, value] : scorer->figures()) scores.add(name, value);
  }
  inform("Scored ", count_of(std::ssize(data.examples), "example"), " on ", describe_runtime());
  return {data.examples.size(), scores, evaluator.signatures(), statements};
}

Predicted predict_saved(const SavedModel& saved, const fs::path& output, bool as_json, const Shard& shard) {
  const Recipe& recipe = saved.recipe;
  Inputs inputs = inputs_to_read(recipe);
  PipeCopies pipes(recipe.context().cache_dir);
  if (shard.count > 1) inputs = pipes.replace_pipes(inputs);
  AtomicFile file(output);
  const Model model = Model::for_inference(saved);
  const PrecisionScope precision_scope;  // Weights are packed for it.
  const Stopwatch watch;

  const std::unique_ptr<Predictor> predictor = model.predictor();
  const std::unique_ptr<ResultWriter> writer =
      open_writer(recipe.family->spec, *predictor, destination_of(file, output, as_json));
  Predicted predicted =
      predict(model, *predictor, inputs, batch_size_of(recipe), *writer, &file.stream(), shard);
  file.commit();
  if (output != "-" && fs::is_regular_file(output)) writer->published(output);
  inform("Made ", writer->describe(predicted.items), " in ", format_duration(watch.seconds()), " on ",
         describe_runtime());
  return predicted;
}

void explain_saved(const SavedModel& saved, const fs::path& details, const fs::path& picture, bool as_json) {
  const Inputs inputs = inputs_to_read(saved.recipe);
  if (inputs.size() != 1) throw InputError("zoo explain takes one set of inputs.");

  AtomicFile report("-");
  std::optional<AtomicFile> file;
  std::optional<Destination> for_details;
  if (!details.empty()) for_details.emplace(destination_of(file.emplace(details), details, false));
  const FamilySpec& family = saved.recipe.family->spec;
  if (for_details && !family.formats.empty()) require_own_format(family, *for_details);
  const Model model = Model::for_inference(saved);
  const at::NoGradGuard no_gradients;
  const PrecisionScope precision_scope;
  model.predictor()->explain(
      inputs[0], {destination_of(report, "-", as_json), for_details ? &*for_details : nullptr, picture,
                  batch_size_of(saved.recipe)});
  if (file) file->commit();
  report.commit();
}

}  // namespace zoo

#include "tools/api/evaluate.h"

#include "core/model/upgrade.h"
#include "core/predict/inference.h"
#include "core/predict/pipeline.h"
#include "core/recipe/inputs.h"
#include "core/runtime/runtime.h"
#include "core/train/evaluator.h"
#include "zoo/log.h"

namespace zoo::api {

EvaluationResult evaluate_predictions(const Recipe& recipe, const Checkpoint* checkpoint,
                                      const InputFile& file) {
  PipeCopies pipes(recipe.context().cache_dir);
  const Inputs inputs = pipes.replace_pipes(inputs_to_read(recipe));
  const Model model(recipe, checkpoint != nullptr
                                ? upgraded_assets(*recipe.family, *checkpoint)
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

EvaluationResult evaluate(const Model& model) {
  const Recipe& recipe = model.recipe();
  PipeCopies pipes(recipe.context().cache_dir);
  const Inputs inputs = pipes.replace_pipes(inputs_to_read(recipe));
  const Ledger ledger;
  const Subset data = Subset::whole(model.task().load(inputs, Purpose::Evaluation), "The input");
  Statements statements = account_for(inputs, ledger, "input", data.examples.size(), "examples");
  Evaluator evaluator(model, data, batch_size_of(recipe));
  const ModelScope scope(model);
  const std::unique_ptr<Predictor> predictor =
      model.task().traits().predicts ? model.task().predictor() : nullptr;
  Scores scores = evaluator.evaluate().value_or(Scores());
  if (const std::unique_ptr<Scorer> scorer = predictor ? predictor->scorer(inputs) : nullptr) {
    const Predicted predicted = Pipeline(model, *predictor, batch_size_of(recipe), *scorer).run(inputs);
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

}  // namespace zoo::api

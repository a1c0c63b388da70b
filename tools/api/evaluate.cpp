#include "tools/api/evaluate.h"

#include "core/model/upgrade.h"
#include "core/predict/inference.h"
#include "core/predict/pipeline.h"
#include "core/recipe/inputs.h"
#include "core/runtime/runtime.h"
#include "core/train/evaluator.h"
#include "zoo/log.h"
#include "zoo/reviewer.h"

namespace zoo::api {
namespace {

bool asks_for_metrics(const Settings& settings) {
  return settings.has("trainer.metrics") && settings.entry("trainer.metrics").origin.is_users();
}

const Reviewer& reviewer_of(const Recipe& recipe) {
  if (const auto* reviewer = dynamic_cast<const Reviewer*>(recipe.family->family.get())) return *reviewer;
  throw InputError(cat("-o: the ", recipe.family->spec.name,
                       " family does not list its mistakes. The scores go to standard output."));
}

/// Those that a model was trained with are passed over if they need its network; those asked for are refused.
std::vector<const MetricSpec*> metrics_for(const Recipe& recipe, const GivenPredictions& given) {
  std::vector<std::string> suitable;
  for (const MetricSpec& metric : recipe.extensions->metrics) {
    if (suits(metric, given.outputs)) suitable.push_back(metric.name);
  }
  std::vector<std::string> names;
  Problems problems;
  for (const std::string& name : recipe.settings.list("trainer.metrics")) {
    if (std::ranges::count(suitable, name) > 0) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    } else if (asks_for_metrics(recipe.settings)) {
      problems.add(cat("the metric ", name, " cannot be had from these predictions and labels. ",
                       suitable.empty() ? "Leave out --metrics" : "These can: " + join(suitable), '.'));
    }
  }
  problems.raise();
  std::vector<const MetricSpec*> metrics;
  for (const std::string& name : names.empty() ? given.metrics : names) {
    metrics.push_back(&recipe.extensions->metric(name));
  }
  return metrics;
}

EvaluationResult score_without_task(const Recipe& recipe, const GivenPredictions& given) {
  Scoreboard board(metrics_for(recipe, given), {});
  const std::size_t examples = given.read([&](const Observations& batch) { board.update(batch); });
  Scores scores = board.scores();
  for (const auto& [name, value] : given.figures) scores.add(name, value);
  return {examples, scores, board.signatures()};
}

EvaluationResult score_with_task(const Model& model, const Inputs& inputs, const InputFile& file) {
  if (asks_for_metrics(model.settings()) &&
      std::ranges::count(model.settings().list("trainer.metrics"), "loss") > 0) {
    throw InputError("the metric loss needs the network, so it cannot be had from predictions.");
  }
  const Subset data = Subset::whole(model.task().load_predictions(inputs, file), "The input");
  Evaluator evaluator(model, data, batch_size_of(model.recipe()));
  const Scores scores = evaluator.evaluate_given().value_or(Scores());
  return {data.examples.size(), scores, evaluator.signatures()};
}

EvaluationResult score_examples(const Model& model, std::shared_ptr<const Dataset> dataset) {
  const Subset data = Subset::whole(std::move(dataset), "The input");
  Evaluator evaluator(model, data, batch_size_of(model.recipe()));
  const Scores scores = evaluator.evaluate().value_or(Scores());
  return {data.examples.size(), scores, evaluator.signatures()};
}

}  // namespace

Json EvaluationResult::json() const {
  Json all = scores;
  all["examples"] = examples;
  all["inputs"] = inputs;
  if (!signatures.empty()) all["signatures"] = signatures;
  return all;
}

EvaluationResult evaluate_predictions(const Recipe& recipe, const Checkpoint* checkpoint,
                                      const InputFile& file, const fs::path& mistakes) {
  const Context context = recipe.context();
  const Family& family = *recipe.family->family;
  PipeCopies pipes(context.cache_dir);
  const Inputs inputs = pipes.replace_pipes(inputs_to_read(recipe));
  const InputFile predictions = pipes.replace_pipes({{{"", file}}})[0][""];
  const bool has_model = checkpoint != nullptr || recipe.extensions->names_model(recipe.name);
  const auto assets = [&] {
    if (!has_model) return Assets();
    if (checkpoint != nullptr) return upgraded_assets(*recipe.family, *checkpoint);
    return upgraded_assets(*recipe.family, open_model(recipe.name, *recipe.extensions, context.cache_dir));
  };

  Ledger ledger;
  EvaluationResult result;
  if (const std::optional<GivenPredictions> given =
          mistakes.empty()
              ? family.open_predictions(context, inputs, predictions, assets)
              : reviewer_of(recipe).list_mistakes(recipe.settings, inputs, predictions, mistakes)) {
    result = score_without_task(recipe, *given);
  } else {
    const Model model(recipe, has_model ? assets() : family.prepare(context, inputs, nullptr));
    ledger = Ledger();  // Learning the assets has counted the inputs too.
    result = score_with_task(model, inputs, predictions);
  }
  inform("Scored ", count_of(static_cast<std::int64_t>(result.examples), "prediction"), " of ", file.name);
  result.inputs = account_for(inputs, ledger, "input", result.examples, "examples");
  return result;
}

EvaluationResult evaluate(const Model& model, const fs::path& mistakes) {
  const Recipe& recipe = model.recipe();
  PipeCopies pipes(recipe.context().cache_dir);
  const Inputs inputs = pipes.replace_pipes(inputs_to_read(recipe));
  std::unique_ptr<Scorer> scorer =
      mistakes.empty() ? nullptr : reviewer_of(recipe).listing_scorer(inputs, mistakes);
  const Ledger ledger;
  const std::shared_ptr<const Dataset> dataset = model.task().load(inputs, Purpose::Evaluation);
  const ModelScope scope(model);
  const std::unique_ptr<Predictor> predictor =
      model.task().traits().predicts ? model.task().predictor() : nullptr;
  if (predictor && !scorer) scorer = predictor->scorer(inputs);
  // The labels may all be the scorer's.
  const bool has_examples = dataset->size() > 0 || !scorer || asks_for_metrics(model.settings());
  const Statements statements = account_for(inputs, ledger, "input", dataset->size(), "examples");
  EvaluationResult result = has_examples ? score_examples(model, dataset) : EvaluationResult();
  result.inputs = statements;
  if (scorer) {
    const Predicted predicted = Pipeline(model, *predictor, batch_size_of(recipe), *scorer).run(inputs);
    if (predicted.shortfall) throw PartialResult(*predicted.shortfall);
    // This was a second reading, and the one that the scorer's figures stand on.
    for (const Statement& second : predicted.inputs) {
      std::erase_if(result.inputs, [&](const Statement& first) {
        return first.input == second.input && first.unit == second.unit;
      });
      result.inputs.push_back(second);
    }
    for (const auto& [name, value] : scorer->figures()) result.scores.add(name, value);
  }
  inform("Scored ",
         has_examples ? count_of(static_cast<std::int64_t>(result.examples), "example") : "the input", " on ",
         describe_runtime());
  return result;
}

}  // namespace zoo::api

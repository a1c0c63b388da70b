#include "core/train/folds/fit.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <set>

#include "core/model/members.h"
#include "core/train/finish.h"
#include "core/train/trainer.h"

namespace zoo {
namespace {

/// Enough to pick the best step by.
constexpr std::int64_t most_validated = 20'000;
/// The trainer wants some, even where nothing is chosen by them.
constexpr std::int64_t least_validated = 32;

Subset validation_part(const FitPlan& plan) {
  const bool is_held_out = !plan.held_out.examples.empty();
  Subset part = is_held_out ? plan.held_out : plan.train;
  const std::int64_t most =
      is_held_out
          ? read_settings<TrainerSettings>(plan.recipe.settings).valid_examples.value_or(most_validated)
          : least_validated;
  if (std::ssize(part.examples) > most) part.examples = draw_examples(part.examples, most);
  return part;
}

NamedTensors copy_of(NamedTensors tensors) {
  for (auto& [name, tensor] : tensors) {
    tensor = tensor.detach().to(at::kCPU, /*non_blocking=*/false, /*copy=*/true);
  }
  return tensors;
}

/// An output that no metric reads may be as wide as the inputs.
void drop_unread(NamedTensors& outputs, const Model& model, const Evaluator& evaluator) {
  std::vector<const MetricSpec*> metrics = evaluator.metrics();
  for (const std::string& name : model.task().traits().metrics) {
    metrics.push_back(&model.recipe().extensions->metric(name));
  }
  std::set<std::string> read;
  for (const MetricSpec* metric : metrics) {
    read.insert(metric->needs.begin(), metric->needs.end());
    read.insert(metric->may_use.begin(), metric->may_use.end());
  }
  std::erase_if(outputs, [&](const auto& output) {
    return !read.contains(output.first.substr(0, output.first.find('/')));
  });
}

}  // namespace

std::optional<Fit> fit(const FitPlan& plan) {
  const bool is_held_out = !plan.held_out.examples.empty();
  const Model model(plan.recipe, plan.assets);
  if (plan.parent != nullptr) model.inherit_weights(*plan.parent);
  const TrainingData data{.train = plan.train, .valid = validation_part(plan)};
  const std::size_t batch_size = plan.recipe.family->spec.batch_size;
  const Evaluator evaluator(model, data.valid, batch_size);

  // Only the monitor is needed on the way.
  SettingValues own{{"trainer.metrics", evaluator.monitor().name}};
  if (plan.seconds) own["trainer.max_time"] = cat(std::max(*plan.seconds, 1e-3), 's');
  Recipe recipe = plan.recipe;
  recipe.settings = with_values(recipe.settings, own);

  Fit result;
  RunFolder nowhere({}, RunFolder::Mode::Create, /*is_written=*/false);
  const TrainingJob job{.recipe = recipe, .folder = nowhere, .keep_best = [&] {
                          if (is_held_out) result.weights = copy_of(model.tensors());
                        }};
  const RunSummary summary = Trainer(job, model, data).run();
  if (summary.status == RunSummary::Status::Interrupted) return std::nullopt;
  if (summary.status == RunSummary::Status::Failed) {
    if (summary.is_users_mistake) throw InputError(summary.reason);
    throw std::runtime_error(summary.reason);
  }

  const Progress& progress = summary.progress;
  result.start = progress.start.scores;
  result.best = progress.best.scores;
  result.best_epochs =
      summary.epochs * static_cast<double>(progress.best.step) / static_cast<double>(progress.step);
  result.ran_out_of_time = progress.time_done >= 1;
  result.steps = progress.step;
  result.examples_seen = progress.examples_seen;
  if (is_held_out) {
    const Stopwatch watch;
    model.set_weights(result.weights);
    HeldOut predicted =
        predict_held_out(model.task(), plan.held_out, batch_size, evaluator.needs_texts(evaluator.metrics()));
    result.outputs = std::move(predicted.outputs);
    result.texts = std::move(predicted.texts);
    drop_unread(result.outputs, model, evaluator);
    result.predicting_seconds = watch.seconds();
  } else {
    result.weights = copy_of(model.tensors());
  }
  if (!plan.keeps_weights) result.weights.clear();
  result.seconds = Session::current().clock.seconds();
  return result;
}

}  // namespace zoo

#include "core/train/evaluator.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/format.h"
#include "core/memory/allocator.h"
#include "core/settings/declarations.h"
#include "zoo/text.h"

namespace zoo {
namespace {

constexpr std::size_t max_shown_bytes = 300;

std::vector<const MetricSpec*> choose_metrics(const Recipe& recipe, const TaskTraits& traits) {
  const auto trainer = read_settings<TrainerSettings>(recipe.settings);
  std::vector<std::string> names = trainer.metrics.empty() ? traits.metrics : trainer.metrics;
  if (trainer.monitor) names.push_back(*trainer.monitor);
  if (trainer.metrics.empty() && !traits.monitor.empty()) names.push_back(traits.monitor);
  std::erase(names, "loss");

  std::vector<std::string> outputs = traits.outputs;
  outputs.insert(outputs.end(), traits.texts.begin(), traits.texts.end());
  std::vector<std::string> suitable;
  for (const MetricSpec& metric : recipe.extensions->metrics) {
    if (suits(metric, outputs)) suitable.push_back(metric.name);
  }

  std::vector<const MetricSpec*> chosen;
  Problems problems;
  for (const std::string& name : names) {
    const MetricSpec& metric = recipe.extensions->metric(name);
    if (std::ranges::count(chosen, &metric) == 0) chosen.push_back(&metric);
    if (suits(metric, outputs)) continue;
    problems.add(cat("the metric ", name, " does not suit this task: it needs ", join(metric.needs, " and "),
                     ", and the task gives ", join(outputs, " and "), ". These do: ", join(suitable), '.'));
  }
  problems.raise();
  return chosen;
}

Monitor choose_monitor(const Recipe& recipe, const TaskTraits& traits,
                       const std::vector<const MetricSpec*>& metrics) {
  const auto trainer = read_settings<TrainerSettings>(recipe.settings);
  std::string name = metrics.empty() ? "loss" : metrics.front()->name;
  if (!traits.monitor.empty()) name = traits.monitor;
  if (!trainer.metrics.empty()) name = trainer.metrics.front();
  if (trainer.monitor) name = *trainer.monitor;
  return {name, name == "loss" ? Goal::Minimise : recipe.extensions->metric(name).goal};
}

/// The sum of every rank's loss, if any has one.
std::optional<double> total_loss(std::optional<double> own, const Collective& job) {
  if (job.is_alone()) return own;
  const at::Tensor sums = at::tensor({own.value_or(0), own ? 1.0 : 0.0});
  job.start(sums, Reduction::Sum);
  job.finish();
  return sums[1].item<double>() > 0 ? std::optional(sums[0].item<double>()) : std::nullopt;
}

}  // namespace

Evaluator::Evaluator(Task& task, const Recipe& recipe, const Subset& data, std::size_t batch_size,
                     const Collective& job)
    : _task(task),
      _dataset(*data.dataset),
      _ranks(job),
      _examples(data.examples),
      _batch_size(batch_size),
      _metrics(choose_metrics(recipe, _task.traits())),
      _monitor(choose_monitor(recipe, _task.traits(), _metrics)) {
  for (const std::string& name : _task.traits().calibration) {
    _calibration.push_back(&recipe.extensions->metric(name));
  }
  if (recipe.family->spec.cost_unit == CostUnit::None) return;
  std::ranges::stable_sort(_examples, {}, [&](ExampleId example) { return _dataset.cost(example); });
}

std::optional<Scores> Evaluator::evaluate(std::size_t max_batches) {
  _task.network().eval();
  return score(_metrics, max_batches, Source::Network);
}

double Evaluator::loss() {
  _task.network().eval();
  return score({}, SIZE_MAX, Source::Network).value_or(Scores()).get("loss");
}

void Evaluator::calibrate() {
  if (_calibration.empty()) return;
  _task.network().eval();
  const std::optional<Scores> scores = score(_calibration, SIZE_MAX, Source::Network);
  if (!scores) return;
  std::vector<double> values;
  values.reserve(_calibration.size());
  for (const MetricSpec* metric : _calibration) values.push_back(scores->get(metric->name));
  _task.calibrate(values);
}

std::optional<Scores> Evaluator::evaluate_baseline() {
  if (_task.traits().baseline.empty()) return Scores();
  return score(_metrics, SIZE_MAX, Source::Baseline);
}

Monitor Evaluator::baseline_monitor(const Scores& baseline) const {
  Monitor chosen;
  for (const MetricSpec* metric : _metrics) {
    const bool is_preferred = chosen.name.empty() || metric->name == _monitor.name;
    if (is_preferred && std::isfinite(baseline.get(metric->name))) chosen = {metric->name, metric->goal};
  }
  return chosen;
}

bool Evaluator::needs_texts(const std::vector<const MetricSpec*>& metrics) const {
  const std::vector<std::string> outputs = _task.traits().outputs;
  return !std::ranges::all_of(metrics, [&](const MetricSpec* metric) { return suits(*metric, outputs); });
}

void Evaluator::keep_samples(const NamedTexts& texts, std::span<const ExampleId> examples) {
  if (texts.empty()) return;
  // The quartiles by length, which are the same examples every time.
  for (std::size_t quarter = 1, shown = SIZE_MAX; quarter < 4; ++quarter) {
    const std::size_t position = _examples.size() * quarter / 4;
    const auto found = std::ranges::find(examples, _examples[position]);
    if (found == examples.end() || std::exchange(shown, position) == position) continue;
    std::vector<std::vector<std::string>> rows;
    for (const std::string& name : _task.traits().texts) {
      rows.push_back(
          {name, printable(shorten(texts.at(name).at(found - examples.begin()), max_shown_bytes))});
    }
    _samples.push_back(cat("  ", _dataset.locate(*found), '\n', format_table(rows, "    ")));
    _samples.back().pop_back();
  }
}

void Evaluator::merge_samples() {
  for (const std::string& part : _ranks.gather(to_text(std::exchange(_samples, {})))) {
    for (const Json& sample : Json::parse(part)) _samples.push_back(sample);
  }
}

std::vector<LossTerm> Evaluator::observe(std::span<const ExampleId> examples, Source source,
                                         Scoreboard& board) {
  const Batch batch = device().place(_dataset.batch(examples, std::nullopt));
  if (source == Source::Given) {
    board.update(batch.tensors, batch.texts);
    return {};
  }
  const bool is_baseline = source == Source::Baseline;
  Forward result = is_baseline ? Forward{.outputs = _task.baseline(batch)} : _task.forward(batch);
  NamedTexts texts;
  if (_needs_texts) texts = is_baseline ? _task.baseline_texts(batch) : _task.generate(batch);
  keep_samples(texts, examples);
  board.update(result.outputs, texts, /*may_lack_some=*/is_baseline);
  return std::move(result.loss);
}

std::optional<Scores> Evaluator::score(const std::vector<const MetricSpec*>& metrics, std::size_t max_batches,
                                       Source source) {
  _samples.clear();
  _needs_texts = needs_texts(metrics);
  const at::NoGradGuard no_gradients;
  const PrecisionScope precision_scope;
  Scoreboard board(metrics, _task.traits().parts);
  std::map<std::string, double> counts;
  const auto count = [&](const std::string& unit) {
    return counts.contains(unit) ? counts[unit] : counts[unit] = _dataset.count(unit, _examples);
  };

  std::optional<double> loss;
  std::span<const ExampleId> rest = _examples;
  for (std::size_t done = 0; !rest.empty() && done < max_batches; ++done) {
    if (Session::current().is_cancelled()) break;
    const std::span<const ExampleId> own = rest.first(std::min(_batch_size, rest.size()));
    rest = rest.subspan(own.size());
    if (done % _ranks.seat.size != _ranks.seat.rank) continue;
    _splitter.for_each_piece(shape_of(_dataset, own), [&](std::size_t begin, std::size_t end) {
      for (const LossTerm& term : observe(own.subspan(begin, end - begin), source, board)) {
        loss = loss.value_or(0) + (term.weight * term.sum.item<double>() / std::max(count(term.per), 1e-30));
      }
    });
  }

  if (_ranks.max({Session::current().is_cancelled() ? 1.0 : 0.0})[0] != 0) return std::nullopt;
  if (!_ranks.is_alone()) {
    merge_samples();
    board.merge(_ranks);
  }
  Scores scores = board.scores();
  // A metric of the library's caller cancels the session if it fails.
  if (_ranks.is_alone() && Session::current().is_cancelled()) return std::nullopt;
  _signatures = board.signatures();
  if (const std::optional<double> total = total_loss(loss, _ranks)) scores.add("loss", *total);
  return scores;
}

}  // namespace zoo

#include "core/train/folds/out_of_fold.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <tuple>

#include "core/train/folds/scheduler.h"
#include "core/train/folds/selection.h"

namespace zoo {
namespace {

constexpr std::int64_t most_for_selection = 50'000;

}  // namespace

OutOfFold::OutOfFold(const Model& model, const Subset& data, const Folds& folds, const Contest& contest)
    : _contest(contest), _parts(model.task().traits().parts), _examples{data.dataset} {
  const Evaluator evaluator(model, data, 1);
  _metrics = evaluator.metrics();
  if (_metrics.empty()) {
    _metrics.push_back(&model.recipe().extensions->metric(model.task().traits().metrics[0]));
  }
  const auto named = std::ranges::find(_metrics, evaluator.monitor().name, &MetricSpec::name);
  _monitored = named == _metrics.end() ? _metrics[0] : *named;
  _monitor = {_monitored->name, _monitored->goal};

  std::vector<std::tuple<ExampleId, std::size_t, std::int64_t>> places;
  for (const std::size_t fold : contest.folds) {
    for (const ExampleId example : scored_examples(folds, contest, fold)) {
      places.emplace_back(example, fold, std::ssize(places));
    }
  }
  std::ranges::sort(places);
  for (const auto& [example, fold, place] : places) {
    _examples.examples.push_back(example);
    _examples.folds.push_back(fold + 1);
    _order.push_back(place);
  }
}

HeldOut OutOfFold::of(const Entrant& entrant) const {
  HeldOut joined = _examples;
  std::map<std::string, std::vector<at::Tensor>> outputs;
  NamedTexts texts;
  for (const std::size_t fold : _contest.folds) {
    const Fit& own = entrant.fits.at(fold);
    for (const auto& [name, output] : own.outputs) outputs[name].push_back(output);
    for (const auto& [name, lines] : own.texts) std::ranges::copy(lines, std::back_inserter(texts[name]));
  }
  for (const auto& [name, parts] : outputs) {
    joined.outputs[name] = at::cat(parts).index_select(0, at::tensor(_order));
  }
  for (auto& [name, lines] : texts) {
    for (const std::int64_t place : _order) joined.texts[name].push_back(std::move(lines[place]));
  }
  return joined;
}

Scores OutOfFold::score(const HeldOut& predicted) const {
  return score_on(_metrics, predicted.outputs, predicted.texts);
}

Scores OutOfFold::score_on(std::vector<const MetricSpec*> metrics, const NamedTensors& outputs,
                           const NamedTexts& texts) const {
  const std::vector<std::string> given = names_given(outputs, texts);
  std::erase_if(metrics, [&](const MetricSpec* metric) { return !suits(*metric, given); });
  Scoreboard board(metrics, _parts);
  board.update(outputs, texts);
  return board.scores();
}

Standing OutOfFold::standing_of(const Entrant& entrant) const {
  Standing standing{.name = entrant.candidate.name, .note = entrant.note};
  for (const auto& [fold, own] : entrant.fits) standing.seconds += own.seconds;
  if (!_contest.is_complete(entrant)) return standing;
  standing.scores = score(of(entrant));
  const bool is_monitored = standing.scores.contains(_monitor.name);
  for (const std::size_t fold : _contest.folds) {
    const Fit& own = entrant.fits.at(fold);
    const double figure =
        (is_monitored ? score_on({_monitored}, own.outputs, own.texts) : own.best).get(_monitor.name);
    standing.fold_scores.push_back(figure);
    if (!is_monitored) {
      standing.scores.add(_monitor.name, figure / static_cast<double>(_contest.folds.size()));
    }
  }
  return standing;
}

std::vector<double> OutOfFold::select() const {
  std::vector<std::size_t> complete;
  std::vector<NamedTensors> outputs;
  for (std::size_t index = 0; index < _contest.entrants.size(); ++index) {
    if (!_contest.is_complete(_contest.entrants[index])) continue;
    complete.push_back(index);
    for (auto& [name, output] : outputs.emplace_back(of(_contest.entrants[index]).outputs)) {
      output = output.slice(0, 0, std::nullopt, 1 + (output.size(0) / most_for_selection)).contiguous();
    }
  }
  const double sign = _monitor.goal == Goal::Minimise ? 1 : -1;
  const std::vector<double> shares = select_ensemble(outputs, [&](const NamedTensors& mean) {
    return sign * score_on({_monitored}, mean, {}).get(_monitor.name);
  });
  std::vector<double> weights(_contest.entrants.size());
  for (std::size_t i = 0; i < complete.size(); ++i) weights[complete[i]] = shares[i];
  return weights;
}

HeldOut OutOfFold::of_ensemble(const std::vector<double>& weights) const {
  HeldOut joined;
  std::vector<NamedTensors> outputs(weights.size());
  for (std::size_t index = 0; index < weights.size(); ++index) {
    if (weights[index] == 0) continue;
    joined = of(_contest.entrants[index]);
    outputs[index] = joined.outputs;
  }
  joined.outputs = mean_of_outputs(outputs, weights);
  return joined;
}

}  // namespace zoo

#include "plugins/tabular/decisions/request.h"

#include <algorithm>

#include "plugins/common/settings.h"
#include "plugins/tabular/decisions/conformal.h"
#include "plugins/tabular/settings.h"
#include "zoo/text.h"

namespace zoo::tabular {
namespace {

DecisionRequest::Source source_of_setting(const Settings& settings, const char* key) {
  return {key, settings.locate(key), settings.entry(key).origin};
}

void read_threshold(const std::string& given, DecisionRequest& request) {
  std::vector<std::string> names;
  for (const Criterion& metric : threshold_metrics()) {
    if (metric.name == fold(given)) request.criterion = metric;
    names.push_back(metric.name);
  }
  if (request.criterion) return;
  const NumericCell number = TableFormat{.decimal_mark = DecimalMark::Point}.number(given);
  if (!number.is_usable() || number.value < 0 || number.value > 1) {
    throw InputError(cat(request.of_threshold.place, ": expected a probability from 0 to 1, or one of ",
                         join(names), "; found ", quote(given), '.'));
  }
  request.threshold = number.value;
}

bool scores_bounds(const std::vector<std::string>& metrics) {
  return metrics.empty() || std::ranges::count(metrics, "coverage") > 0 ||
         std::ranges::count(metrics, "interval_width") > 0;
}

}  // namespace

void DecisionSettings::declare(const SettingBinder& bind) {
  const SettingBinder stored = bind.in(Scope::Inference);
  bind.choice(has_temperature, "model.calibration", {{"none", false}, {"temperature", true}},
              "Whether a finished classifier's probabilities are fitted to the held-out rows.");
  stored(threshold,
         common::text_or("none", "predict.threshold",
                         "Of two classes, the probability from which the positive one is predicted; or f1, "
                         "balanced_accuracy or accuracy, for the best on the held-out rows."));
  stored(costs,
         common::real_or("none", "predict.costs",
                         "What a false positive and a false negative cost, to choose the threshold by.")
             .above(0)
             .at_most(1e15)
             .list());
  stored(interval, common::real_or("none", "predict.interval",
                                   "Adds the columns lower and upper, which hold this share of the truths.")
                       .above(0)
                       .at_most(highest_interval_level));
}

DecisionRequest::DecisionRequest(const Settings& settings)
    : of_temperature(source_of_setting(settings, "model.calibration")),
      of_threshold(source_of_setting(settings, "predict.threshold")),
      of_level(source_of_setting(settings, "predict.interval")),
      has_input(!is_training(settings) && settings.has(cat("input.", table_input))),
      has_interval_metric(scores_bounds(settings.list("trainer.metrics"))) {
  const auto given = read_settings<DecisionSettings>(settings);
  has_temperature = given.has_temperature;
  level = given.interval;

  // Either replaces the other if that is only the model's default. Training would store both.
  const Source of_costs = source_of_setting(settings, "predict.costs");
  if (given.threshold && !given.costs.empty() &&
      (is_training(settings) || of_costs.origin.layer == of_threshold.origin.layer)) {
    throw InputError(of_costs.place +
                     ": cannot go together with predict.threshold. Set one of them to none.");
  }
  if (!given.costs.empty() && (!given.threshold || of_costs.origin.layer > of_threshold.origin.layer)) {
    if (given.costs.size() != 2) {
      throw InputError(cat(of_costs.place,
                           ": expected two numbers, the cost of a false positive and that of ",
                           "a false negative, as in 1,5; found ", given.costs.size(), '.'));
    }
    of_threshold = of_costs;
    criterion = mean_cost(given.costs[0], given.costs[1]);
  } else if (given.threshold) {
    read_threshold(*given.threshold, *this);
  }
  if (level && settings.has("predict.neutralise")) {
    throw InputError(of_level.place + ": a neutralised prediction has no interval. Set one of them to none.");
  }
}

}  // namespace zoo::tabular

#include "plugins/tabular/decisions/decisions.h"

#include <algorithm>
#include <cmath>
#include <iomanip>

#include "plugins/tabular/decisions/calibration.h"
#include "zoo/log.h"

namespace zoo::tabular {
namespace {

constexpr const char* where_calibration_is =
    "Only the best/ of a finished run has them, and 'zoo train --resume -o RUN' adds them to any run.";

bool has_two_classes(const Target& target) {
  return target.classes.size() == 2;
}

std::string describe_choice(const Target& target, const Curve& curve, const Criterion& criterion,
                            double threshold) {
  const Confusion chosen = confusion_at(curve, threshold);
  const double called = chosen.true_positives + chosen.false_positives;
  return cat("Threshold ", threshold, " for ", quote(target.classes[target.positive]), " in ",
             quote(target.name), std::setprecision(4), ": on ",
             count_of(std::llround(chosen.rows()), "held-out row"), ", ", criterion.name, " is ",
             criterion.score(chosen), " (", criterion.score(confusion_at(curve, 0.5)), " at 0.5), precision ",
             chosen.true_positives / std::max(called, 1.0), ", recall ",
             chosen.true_positives / chosen.positives());
}

}  // namespace

Decisions::Decisions(DecisionRequest request, const Schema& schema)
    : _request(std::move(request)), _calibration(schema.calibration), _has_classes(schema.has_classes()) {
  check_targets(schema);
  for (std::size_t index = 0; index < schema.targets.size(); ++index) {
    const Target& target = schema.targets[index];
    Rule& rule = _rules.emplace_back(Rule{.centre = target.centre, .spread = target.scale});
    if (_calibration && !_calibration->is_of_ensemble) {
      rule.temperature = _calibration->targets.at(index).temperature;
    }
    if (has_two_classes(target)) choose_threshold(target, index);
    choose_reach(index);
  }
  _has_bounds = _request.level && _obstacle.empty();
}

void Decisions::check_targets(const Schema& schema) const {
  if (_request.moves_threshold() && std::ranges::none_of(schema.targets, has_two_classes)) {
    throw InputError(_request.of_threshold.place + ": only a target with two classes has a threshold.");
  }
  if (_request.level && (schema.targets.empty() || _has_classes)) {
    throw InputError(_request.of_level.place + ": only a regression has an interval.");
  }
  // A preset asks for it on any table, and so then does the config.yaml of its run.
  if (!_request.has_temperature || _has_classes) return;
  const std::string idle = _request.of_temperature.place + ": has no effect without classes.";
  if (_request.of_temperature.origin.kind == Origin::Kind::Flag) throw InputError(idle);
  if (_request.of_temperature.origin.kind == Origin::Kind::File) warn(idle);
}

const TargetCalibration* Decisions::calibration_for(const DecisionRequest::Source& source,
                                                    std::size_t index) {
  if (_calibration && !_calibration->is_of_ensemble) return &_calibration->targets.at(index);
  _obstacle = cat(source.place, ": this needs predictions for held-out rows. ",
                  _calibration ? "An --ensemble has none." : where_calibration_is, " To do without, give --",
                  source.key, " none", _has_classes ? ", or --predict.threshold with a number." : ".");
  return nullptr;
}

void Decisions::choose_threshold(const Target& target, std::size_t index) {
  _rules[index].threshold = _request.threshold;
  if (!_request.criterion) return;
  const Criterion criterion = *_request.criterion;
  const TargetCalibration* calibration = calibration_for(_request.of_threshold, index);
  if (calibration == nullptr) return;
  const Curve& curve = calibration->curves.at(target.positive);
  if (const Confusion all = confusion_at(curve, 0); all.positives() == 0 || all.negatives() == 0) {
    _obstacle = cat(_request.of_threshold.place, ": no held-out row has the class ",
                    quote(target.classes[all.positives() == 0 ? target.positive : 1 - target.positive]),
                    ", so no threshold can be chosen. Validate on more rows, or give --predict.threshold a "
                    "number.");
    return;
  }
  const double threshold = best_threshold(curve, criterion);
  _rules[index].threshold = threshold;
  _choices.push_back(describe_choice(target, curve, criterion, threshold));
}

void Decisions::choose_reach(std::size_t index) {
  if (!_request.level) return;
  const double level = *_request.level;
  const TargetCalibration* calibration = calibration_for(_request.of_level, index);
  if (calibration == nullptr) return;
  if (const std::optional<Reach> reach = calibration->intervals.reach_for(level)) {
    _rules[index].reach = *reach;
    return;
  }
  const std::vector<Reach>& reaches = calibration->intervals.reaches;
  _obstacle = cat(_request.of_level.place, ": a level of ", level, " takes ",
                  count_of(rows_needed_for(level), "held-out row"), ", and this model had ",
                  with_commas(calibration->rows), ". Train with more validation rows, or with trainer.folds",
                  reaches.empty() ? "" : cat(", or ask for at most ", reaches.back().level), '.');
}

std::vector<double> Decisions::bounds(std::span<const float> features,
                                      std::span<const double> estimates) const {
  if (!_has_bounds || estimates.empty()) return {};
  const std::size_t width = features.size() / (estimates.size() / _rules.size());
  std::vector<double> bounds;
  bounds.reserve(2 * estimates.size());
  for (std::size_t i = 0; i < estimates.size(); ++i) {
    const std::size_t target = i % _rules.size();
    const Rule& rule = _rules[target];
    const double scale = scale_of_row(_calibration->targets[target].intervals.scale,
                                      features.subspan(i / _rules.size() * width, width),
                                      (estimates[i] - rule.centre) / rule.spread);
    bounds.push_back(estimates[i] + (scale * rule.reach.lower));
    bounds.push_back(estimates[i] + (scale * rule.reach.upper));
  }
  return bounds;
}

void Decisions::require_possible() const {
  if (!_obstacle.empty()) throw InputError(_obstacle);
}

void Decisions::require_possible_as_given() const {
  if ((_has_classes ? _request.of_threshold : _request.of_level).origin.is_users()) require_possible();
}

void Decisions::refuse_given(const std::string& reason) const {
  const DecisionRequest::Source& source = _has_classes ? _request.of_threshold : _request.of_level;
  if ((_request.moves_threshold() || _request.level) && source.origin.is_users()) {
    throw InputError(cat(source.place, ": ", reason));
  }
}

void Decisions::warn_if_uncalibrated() const {
  if (!_request.has_temperature || !_has_classes || _calibration) return;
  warn("the probabilities are not calibrated, since model.calibration needs predictions for held-out rows. ",
       where_calibration_is);
}

}  // namespace zoo::tabular

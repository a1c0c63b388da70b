#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace zoo::tabular {

/// The held-out rows whose probability of the positive class lies between one possible threshold and the
/// next.
struct CurveStep {
  double from = 0;
  std::int64_t negatives = 0;
  std::int64_t positives = 0;
};

/// The steps that have rows, rising.
using Curve = std::vector<CurveStep>;

/// `probabilities` is [rows, 2].
Curve count_curve(std::span<const double> probabilities, std::span<const double> labels,
                  std::size_t positive);

struct Confusion {
  double true_positives = 0;
  double false_positives = 0;
  double false_negatives = 0;
  double true_negatives = 0;

  double positives() const { return true_positives + false_negatives; }
  double negatives() const { return true_negatives + false_positives; }
  double rows() const { return positives() + negatives(); }
};

/// If a row is positive from this probability on.
Confusion confusion_at(const Curve& curve, double threshold);

/// What a threshold is chosen for.
struct Criterion {
  std::string name;
  std::function<double(const Confusion&)> score;
  bool is_cost = false;
};

/// The metrics that `predict.threshold` may name.
std::vector<Criterion> threshold_metrics();
Criterion mean_cost(double of_false_positive, double of_false_negative);

/// The middle one of those that score best. The curve must have rows of both classes.
double best_threshold(const Curve& curve, const Criterion& criterion);

}  // namespace zoo::tabular

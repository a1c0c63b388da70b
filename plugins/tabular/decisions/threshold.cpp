#include "plugins/tabular/decisions/threshold.h"

#include <algorithm>
#include <cmath>

namespace zoo::tabular {
namespace {

/// Thousandths, and two digits' worth near either end. So one from the log can be typed in again exactly.
const std::vector<double>& possible_thresholds() {
  static const std::vector<double> thresholds = [] {
    std::vector<double> all{0, 1};
    for (int thousandths = 10; thousandths <= 990; ++thousandths) all.push_back(thousandths / 1e3);
    for (const double unit : {1e4, 1e5, 1e6}) {
      for (int digits = 10; digits < 100; ++digits) {
        all.insert(all.end(), {digits / unit, (unit - digits) / unit});
      }
    }
    std::ranges::sort(all);
    return all;
  }();
  return thresholds;
}

void call_negative(Confusion& confusion, const CurveStep& step) {
  confusion.true_positives -= static_cast<double>(step.positives);
  confusion.false_negatives += static_cast<double>(step.positives);
  confusion.false_positives -= static_cast<double>(step.negatives);
  confusion.true_negatives += static_cast<double>(step.negatives);
}

}  // namespace

Curve count_curve(std::span<const double> probabilities, std::span<const double> labels,
                  std::size_t positive) {
  const std::vector<double>& thresholds = possible_thresholds();
  Curve curve(thresholds.size());
  for (std::size_t row = 0; row < labels.size(); ++row) {
    const auto above =
        std::upper_bound(thresholds.begin() + 1, thresholds.end(), probabilities[(2 * row) + positive]);
    CurveStep& step = curve[above - thresholds.begin() - 1];
    step.from = above[-1];
    ++(labels[row] == static_cast<double>(positive) ? step.positives : step.negatives);
  }
  std::erase_if(curve, [](const CurveStep& step) { return step.negatives + step.positives == 0; });
  return curve;
}

Confusion confusion_at(const Curve& curve, double threshold) {
  Confusion confusion;
  for (const CurveStep& step : curve) {
    confusion.true_positives += static_cast<double>(step.positives);
    confusion.false_positives += static_cast<double>(step.negatives);
    if (step.from < threshold) call_negative(confusion, step);
  }
  return confusion;
}

std::vector<Criterion> threshold_metrics() {
  const auto f1 = [](const Confusion& c) {
    return 2 * c.true_positives / (c.true_positives + c.false_positives + c.positives());
  };
  const auto balanced_accuracy = [](const Confusion& c) {
    return ((c.true_positives / c.positives()) + (c.true_negatives / c.negatives())) / 2;
  };
  const auto accuracy = [](const Confusion& c) { return (c.true_positives + c.true_negatives) / c.rows(); };
  return {{"f1", f1}, {"balanced_accuracy", balanced_accuracy}, {"accuracy", accuracy}};
}

Criterion mean_cost(double of_false_positive, double of_false_negative) {
  const auto cost = [=](const Confusion& c) {
    return ((of_false_positive * c.false_positives) + (of_false_negative * c.false_negatives)) / c.rows();
  };
  return {.name = "the cost per row", .score = cost, .is_cost = true};
}

double best_threshold(const Curve& curve, const Criterion& criterion) {
  Confusion confusion = confusion_at(curve, 0);
  auto step = curve.begin();
  double most = -INFINITY;
  std::vector<double> best;
  for (const double threshold : possible_thresholds()) {
    for (; step != curve.end() && step->from < threshold; ++step) call_negative(confusion, *step);
    const double gain = (criterion.is_cost ? -1 : 1) * criterion.score(confusion);
    if (gain > most) best.clear();
    if (gain >= most) best.push_back(threshold);
    most = std::max(most, gain);
  }
  return best.at(best.size() / 2);
}

}  // namespace zoo::tabular

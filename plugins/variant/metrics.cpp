#include "plugins/variant/metrics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "zoo/text.h"

namespace zoo::variant {
namespace {

constexpr std::size_t classes = 3;

/// The confusion matrix, and Keras's counts of probabilities above a half.
struct GenotypeCounts {
  static constexpr std::size_t sure_and_right = classes * classes;
  static constexpr std::size_t sure_and_wrong = sure_and_right + 1;
  static constexpr std::size_t log_loss = sure_and_wrong + 1;

  std::span<const double> sums;

  double cell(std::size_t actual, std::size_t called) const { return sums[(actual * classes) + called]; }
  double actual(std::size_t c) const { return cell(c, 0) + cell(c, 1) + cell(c, 2); }
  double called(std::size_t c) const { return cell(0, c) + cell(1, c) + cell(2, c); }
  double rows() const { return actual(0) + actual(1) + actual(2); }
  double f1(std::size_t c) const { return 2 * cell(c, c) / std::max(actual(c) + called(c), 1.0); }
  double accuracy() const { return (cell(0, 0) + cell(1, 1) + cell(2, 2)) / rows(); }
};

using GenotypeScore = std::function<double(const GenotypeCounts&)>;

class GenotypeMetric : public CountingMetric {
 public:
  explicit GenotypeMetric(GenotypeScore score)
      : CountingMetric(GenotypeCounts::log_loss + 1), _score(std::move(score)) {}

  void update(const Observations& batch) override {
    const std::span<const double> labels = batch.values("copies");
    for (std::size_t row = 0; row < labels.size(); ++row) {
      const auto probabilities = batch.values("probabilities").subspan(row * classes, classes);
      const auto actual = static_cast<std::size_t>(labels[row]);
      const std::size_t called = std::ranges::max_element(probabilities) - probabilities.begin();
      counts[(actual * classes) + called] += 1;
      if (probabilities[called] > 0.5) {
        counts[called == actual ? GenotypeCounts::sure_and_right : GenotypeCounts::sure_and_wrong] += 1;
      }
      counts[GenotypeCounts::log_loss] -= std::log(std::max(probabilities[actual], 1e-15));
    }
  }

  double value() override { return std::isnan(counts.back()) ? NAN : _score({counts}); }

 private:
  GenotypeScore _score;
};

}  // namespace

std::vector<MetricSpec> genotype_metrics() {
  using Counts = const GenotypeCounts&;
  std::vector<MetricSpec> metrics;
  const auto add = [&](const std::string& name, const std::string& summary, const GenotypeScore& score,
                       Goal goal = Goal::Maximise) {
    metrics.push_back({name, summary, goal, {"copies", "probabilities"}, [score] {
                         return std::make_unique<GenotypeMetric>(score);
                       }});
  };
  const auto right = [](Counts c) { return c.sums[GenotypeCounts::sure_and_right]; };
  const auto wrong = [](Counts c) { return c.sums[GenotypeCounts::sure_and_wrong]; };

  add("f1_weighted", "The classes' F1, weighted by their sizes.", [](Counts c) {
    return ((c.f1(0) * c.actual(0)) + (c.f1(1) * c.actual(1)) + (c.f1(2) * c.actual(2))) / c.rows();
  });
  add("f1_macro", "The mean of the classes' F1.",
      [](Counts c) { return (c.f1(0) + c.f1(1) + c.f1(2)) / classes; });
  add("f1_micro", "The same as accuracy.", &GenotypeCounts::accuracy);
  add("categorical_accuracy", "The same as accuracy.", &GenotypeCounts::accuracy);
  add(
      "categorical_cross_entropy", "The same as logloss.", [](Counts c) { return c.sums.back() / c.rows(); },
      Goal::Minimise);
  const std::array<std::string, classes> names{"homref", "het", "homalt"};
  for (std::size_t i = 0; i < classes; ++i) {
    const std::string of = cat(" of the class ", names[i], '.');
    add("f1_" + names[i], "F1" + of, [i](Counts c) { return c.f1(i); });
    add("precision_" + names[i], "Precision" + of,
        [i](Counts c) { return c.cell(i, i) / std::max(c.called(i), 1.0); });
    add("recall_" + names[i], "Recall" + of,
        [i](Counts c) { return c.cell(i, i) / std::max(c.actual(i), 1.0); });
  }
  add("true_positives", "Right classes with a probability above a half.", right);
  add("false_positives", "Wrong classes with a probability above a half.", wrong, Goal::Minimise);
  add("true_negatives", "Wrong classes without.",
      [=](Counts c) { return ((classes - 1) * c.rows()) - wrong(c); });
  add(
      "false_negatives", "Right classes without.", [=](Counts c) { return c.rows() - right(c); },
      Goal::Minimise);
  add("sure_precision", "Share of the probabilities above a half that are right.",
      [=](Counts c) { return right(c) / std::max(right(c) + wrong(c), 1.0); });
  add("sure_recall", "Share of the right classes that get more than a half.",
      [=](Counts c) { return right(c) / c.rows(); });
  return metrics;
}

}  // namespace zoo::variant

// The values themselves are compared with scikit-learn and SciPy in tests/plugins/test_tabular.py.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "core/metrics/built_in.h"
#include "zoo/random.h"

namespace zoo::testing {
namespace {

Observations random_observations(Random& random, int rows) {
  std::vector<double> labels;
  std::vector<double> probabilities;
  std::vector<double> targets;
  std::vector<double> predictions;
  for (int row = 0; row < rows; ++row) {
    const double first = random.uniform() / 2;
    labels.push_back(static_cast<double>(random.below(3)));
    probabilities.insert(probabilities.end(), {first, 0.3, 0.7 - first});
    targets.push_back(std::round(3 * random.normal()));
    predictions.push_back(targets.back() + random.normal());
  }
  Observations observations;
  observations.add("label", labels);
  observations.add("probabilities", probabilities, 3);
  observations.add("target", targets);
  observations.add("prediction", predictions);
  observations.add("lower", std::vector<double>(rows, -2));
  observations.add("upper", predictions);
  return observations;
}

TEST(Metrics, MergingPartsEqualsSeeingEverything) {
  for (const auto& specs : {classification_metrics(), regression_metrics()}) {
    for (const MetricSpec& spec : specs) {
      Random random({1});
      const auto whole = spec.create();
      const auto merged = spec.create();
      merged->merge(spec.create()->state());  // A rank may have had no examples.
      for (const int rows : {50, 1, 130}) {
        const Observations batch = random_observations(random, rows);
        const auto part = spec.create();
        part->update(batch);
        whole->update(batch);
        merged->merge(part->state());
      }
      EXPECT_NEAR(merged->value(), whole->value(), 1e-12) << spec.name;
    }
  }
}

TEST(Metrics, KeepAtMostAFewBytesARow) {
  for (const auto& specs : {classification_metrics(), regression_metrics()}) {
    for (const MetricSpec& spec : specs) {
      Random random({2});
      const auto metric = spec.create();
      metric->update(random_observations(random, 10'000));
      const bool needs_ranks = spec.name.ends_with("auc") || spec.name == "spearman";
      EXPECT_LE(metric->state().size(), needs_ranks ? 121'000 : 200) << spec.name;
    }
  }
}

TEST(Metrics, PearsonSurvivesAHugeOffsetAndIsUndefinedForAConstant) {
  const auto pearson = [](std::vector<double> targets, std::vector<double> predictions) {
    Observations batch;
    batch.add("target", std::move(targets));
    batch.add("prediction", std::move(predictions));
    const std::vector<MetricSpec> specs = regression_metrics();
    const auto metric = std::ranges::find(specs, "pearson", &MetricSpec::name)->create();
    metric->update(batch);
    return metric->value();
  };
  EXPECT_NEAR(pearson({1e12 + 1, 1e12 + 2, 1e12 + 3}, {1, 3, 2}), 0.5, 1e-9);
  EXPECT_TRUE(std::isnan(pearson({1, 2, 3}, {0.1, 0.1, 0.1})));
}

}  // namespace
}  // namespace zoo::testing

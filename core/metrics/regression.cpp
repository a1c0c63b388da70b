#include <algorithm>
#include <cmath>

#include "core/metrics/built_in.h"
#include "core/metrics/state.h"

namespace zoo {
namespace {

/// Running means and centred sums, which do not cancel as raw sums of squares would.
struct Moments {
  double count = 0;
  double target_mean = 0;
  double prediction_mean = 0;
  double target_squares = 0;
  double prediction_squares = 0;
  double products = 0;
  double squared_error = 0;
  double absolute_error = 0;

  void add(double target, double prediction) {
    const double error = prediction - target;
    merge({1, target, prediction, 0, 0, 0, error * error, std::abs(error)});
  }

  void merge(const Moments& other) {
    if (other.count == 0) return;
    const double share = other.count / (count + other.count);
    const double target_gap = other.target_mean - target_mean;
    const double prediction_gap = other.prediction_mean - prediction_mean;
    target_squares += other.target_squares + (count * share * target_gap * target_gap);
    prediction_squares += other.prediction_squares + (count * share * prediction_gap * prediction_gap);
    products += other.products + (count * share * target_gap * prediction_gap);
    target_mean += share * target_gap;
    prediction_mean += share * prediction_gap;
    squared_error += other.squared_error;
    absolute_error += other.absolute_error;
    count += other.count;
  }

  double mse() const { return squared_error / count; }
  double rmse() const { return std::sqrt(mse()); }
  double mae() const { return absolute_error / count; }
  double r2() const { return target_squares > 0 ? 1 - (squared_error / target_squares) : NAN; }
  double pearson() const { return products / std::sqrt(target_squares * prediction_squares); }
};

using MomentScore = double (Moments::*)() const;

class MomentMetric : public Metric {
 public:
  explicit MomentMetric(MomentScore score) : _score(score) {}

  void update(const Observations& batch) override {
    const std::span<const double> targets = batch.values("target");
    const std::span<const double> predictions = batch.values("prediction");
    for (std::size_t row = 0; row < targets.size(); ++row) _moments.add(targets[row], predictions[row]);
  }

  double value() override { return (_moments.*_score)(); }
  std::string state() const override { return packed<Moments>({&_moments, 1}); }
  void merge(std::string_view other_state) override { _moments.merge(unpacked<Moments>(other_state).at(0)); }

 private:
  MomentScore _score;
  Moments _moments;
};

/// Keeps eight bytes a row, and needs four more while it ranks them.
class Spearman : public Metric {
 public:
  void update(const Observations& batch) override {
    const std::span<const double> targets = batch.values("target");
    const std::span<const double> predictions = batch.values("prediction");
    _kept.require(targets.size() * sizeof(Pair));
    for (std::size_t row = 0; row < targets.size(); ++row) {
      push_within_budget(_pairs, {static_cast<float>(targets[row]), static_cast<float>(predictions[row])});
    }
  }

  double value() override {
    if (std::ranges::any_of(_pairs, [](Pair pair) { return std::isnan(pair.target + pair.prediction); })) {
      return NAN;
    }
    require_memory(_pairs.size() * sizeof(float));
    std::vector<float> targets(_pairs.size());
    std::ranges::transform(_pairs, targets.begin(), &Pair::target);
    std::ranges::sort(targets);
    std::ranges::sort(_pairs, {}, &Pair::prediction);

    // Twice the mean rank of a tie is the sum of its ends.
    const auto rank = [](const auto& tie, const auto& all) {
      return static_cast<double>((tie.begin() - all.begin()) + (tie.end() - all.begin()));
    };
    Moments ranks;
    for (const Pair pair : _pairs) {
      ranks.add(rank(std::ranges::equal_range(targets, pair.target), targets),
                rank(std::ranges::equal_range(_pairs, pair.prediction, {}, &Pair::prediction), _pairs));
    }
    return ranks.pearson();
  }

  std::string state() const override { return packed<Pair>(_pairs); }
  void merge(std::string_view other_state) override { unpack(other_state, _pairs); }

 private:
  struct Pair {
    float target;
    float prediction;
  };

  std::vector<Pair> _pairs;
  KeptBytes _kept;
};

/// The mean over the rows of something about their intervals.
class IntervalMetric : public CountingMetric {
 public:
  using Score = double (*)(double target, double lower, double upper);

  explicit IntervalMetric(Score score) : CountingMetric(2), _score(score) {}

  void update(const Observations& batch) override {
    const std::span<const double> targets = batch.values("target");
    const std::span<const double> lower = batch.values("lower");
    const std::span<const double> upper = batch.values("upper");
    for (std::size_t row = 0; row < targets.size(); ++row) {
      counts[0] += _score(targets[row], lower[row], upper[row]);
    }
    counts[1] += static_cast<double>(targets.size());
  }

  double value() override { return counts[0] / counts[1]; }

 private:
  Score _score;
};

double is_covered(double target, double lower, double upper) {
  return lower <= target && target <= upper ? 1 : 0;
}

double interval_width(double /*target*/, double lower, double upper) {
  return upper - lower;
}

}  // namespace

std::vector<MetricSpec> regression_metrics() {
  const std::vector<std::string> needs{"target", "prediction"};
  const std::vector<std::string> bounds{"target", "lower", "upper"};
  const auto from_moments = [](MomentScore score) {
    return [score] { return std::make_unique<MomentMetric>(score); };
  };
  return {
      {"rmse", "Root of the mean squared error.", Goal::Minimise, needs, from_moments(&Moments::rmse)},
      {"mse", "Mean squared error.", Goal::Minimise, needs, from_moments(&Moments::mse)},
      {"mae", "Mean absolute error.", Goal::Minimise, needs, from_moments(&Moments::mae)},
      {"r2", "Share of the target's variance explained.", Goal::Maximise, needs, from_moments(&Moments::r2)},
      {"pearson", "Linear correlation.", Goal::Maximise, needs, from_moments(&Moments::pearson)},
      {"spearman", "Correlation of ranks.", Goal::Maximise, needs,
       [] { return std::make_unique<Spearman>(); }},
      {"coverage", "Share of the targets that lie in their interval.", Goal::Maximise, bounds,
       [] { return std::make_unique<IntervalMetric>(is_covered); }},
      {"interval_width", "Mean width of the intervals.", Goal::Minimise, bounds,
       [] { return std::make_unique<IntervalMetric>(interval_width); }},
  };
}

}  // namespace zoo

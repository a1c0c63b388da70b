#include "plugins/tabular/pinball.h"

#include <algorithm>

namespace zoo::tabular {
namespace {

class Pinball : public CountingMetric {
 public:
  Pinball() : CountingMetric(2) {}

  void update(const Observations& batch) override {
    const std::span<const double> targets = batch.values("target");
    const std::span<const double> predictions = batch.values("prediction");
    const std::span<const double> levels = batch.values("level");
    for (std::size_t row = 0; row < targets.size(); ++row) {
      const double shortfall = targets[row] - predictions[row];
      counts[0] += std::max(shortfall * levels[row], shortfall * (levels[row] - 1));
    }
    counts[1] += static_cast<double>(targets.size());
  }

  double value() override { return counts[0] / counts[1]; }
};

}  // namespace

MetricSpec pinball_metric() {
  return {"pinball",
          "The quantile loss at trainer.quantile.",
          Goal::Minimise,
          {"target", "prediction", "level"},
          [] { return std::make_unique<Pinball>(); }};
}

}  // namespace zoo::tabular

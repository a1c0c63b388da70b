// Adds a metric, a loss and a preset to another plugin's family.

#include <algorithm>
#include <cmath>

#include "zoo/plugin.h"

namespace {

class WorstError : public zoo::Metric {
 public:
  void update(const zoo::Observations& batch) override {
    const auto targets = batch.values("target");
    const auto predictions = batch.values("prediction");
    for (std::size_t row = 0; row < targets.size(); ++row) {
      _worst = std::max(_worst, std::abs(targets[row] - predictions[row]));
    }
  }
  double value() override { return _worst; }
  std::string state() const override { return std::to_string(_worst); }
  void merge(std::string_view other_state) override {
    _worst = std::max(_worst, std::stod(std::string(other_state)));
  }

 private:
  double _worst = 0;
};

}  // namespace

ZOO_PLUGIN("extras", "2.5", registrar) {
  registrar.add(
      zoo::MetricSpec{"worst_error", "The largest error.", zoo::Goal::Minimise, {"target", "prediction"}, [] {
                        return std::make_unique<WorstError>();
                      }});
  zoo::Loss loss = zoo::default_loss(zoo::Loss::Kind::Regression);
  loss.name = "my_loss";
  registrar.add(loss);
  registrar.add(
      zoo::Preset{"tabular.tiny", "A very small TabNet", {{"model.n_d", "2"}, {"model.n_steps", "1"}}});
}

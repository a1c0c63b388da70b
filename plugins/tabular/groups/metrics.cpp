#include "plugins/tabular/groups/metrics.h"

#include <ATen/ATen.h>

#include <optional>

#include "plugins/tabular/groups/exposures.h"
#include "zoo/memory.h"
#include "zoo/record_cache.h"
#include "zoo/text.h"

namespace zoo::tabular {
namespace {

bool is_constant(const at::Tensor& values) {
  return values.min().equal(values.max());
}

double pearson(const at::Tensor& a, const at::Tensor& b) {
  const at::Tensor x = a - a.mean();
  const at::Tensor y = b - b.mean();
  return (x.dot(y) / (x.norm() * y.norm())).item<double>();
}

/// In (0, 1), with ties at their mean.
at::Tensor ranks(const at::Tensor& values) {
  const at::Tensor plain = values.contiguous();
  const at::Tensor sorted = std::get<0>(plain.sort());
  return (at::searchsorted(sorted, plain) + at::searchsorted(sorted, plain, false, /*right=*/true))
             .to(at::kDouble) /
         (2 * plain.size(0));
}

double spearman(const at::Tensor& prediction, const at::Tensor& target) {
  return pearson(ranks(prediction), ranks(target));
}

/// It stresses the tails of both.
double tail_correlation(const at::Tensor& prediction, const at::Tensor& target) {
  const auto stress = [](const at::Tensor& values) { return values.sign() * values.abs().pow(1.5); };
  return pearson(stress(at::special_ndtri(ranks(prediction))), stress(target - target.mean()));
}

struct Method {
  double (*correlate)(const at::Tensor& prediction, const at::Tensor& target);
  bool neutralises = false;
  bool is_per_deviation = false;
};

/// Keeps 16 bytes a row, and for `fnc` its features on disk.
class GroupMetric : public Metric {
 public:
  explicit GroupMetric(Method method) : _method(method) {}

  void update(const Observations& batch) override {
    const std::span<const double> groups = batch.values("group");
    require_memory(0);
    for (std::size_t row = 0; row < groups.size(); ++row) {
      add(static_cast<std::int64_t>(groups[row]),
          {batch.values("prediction")[row], batch.values("target")[row]});
    }
    if (!_method.neutralises) return;
    if (!_exposures) _exposures.emplace(batch.columns("features"));
    _exposures->append(std::vector<float>(batch.values("features").begin(), batch.values("features").end()));
  }

  double value() override {
    std::vector<double> scores;
    for (auto& [number, group] : _groups) {
      const at::Tensor pairs = at::from_blob(group.pairs.data(), {std::ssize(group.pairs), 2}, at::kDouble);
      if (!pairs.isfinite().all().item<bool>()) return NAN;
      at::Tensor prediction = pairs.select(1, 0);
      if (is_constant(pairs.select(1, 1))) continue;  // No model can be scored on it.
      if (_exposures) {
        if (std::ssize(group.rows) <= _exposures->features() + 1) continue;  // Nothing would be left.
        prediction = at::special_ndtri(ranks(prediction));
        prediction = prediction - _exposures->fit(group.rows, prediction.unsqueeze(1)).squeeze(1);
      }
      // A model that does not tell a group's rows apart has found nothing in it.
      scores.push_back(is_constant(pairs.select(1, 0)) || is_constant(prediction)
                           ? 0
                           : _method.correlate(prediction, pairs.select(1, 1)));
    }
    _scored = scores.size();
    const at::Tensor all = at::tensor(scores);
    const at::Tensor deviation = (all - all.mean()).square().mean().sqrt();
    return (_method.is_per_deviation ? all.mean() / deviation : all.mean()).item<double>();
  }

  std::string signature() const override {
    return _scored == _groups.size()
               ? cat("groups:", _scored)
               : cat("groups:", _scored, "|with one target value or too small:", _groups.size() - _scored);
  }

  std::string state() const override {
    const std::int64_t width = _exposures ? _exposures->features() : 0;
    require_memory(std::size_t{3} * _rows * width *
                   sizeof(float));  // The ranks hand each other all their features.
    std::string state;
    put_values(state, &width, 1);
    std::vector<float> features(width);
    for (const auto& [number, group] : _groups) {
      for (std::size_t i = 0; i < group.pairs.size(); ++i) {
        if (_exposures) _exposures->read(group.rows[i], features);
        put_values(state, &number, 1);
        put_values(state, &group.pairs[i], 1);
        put_values(state, features.data(), features.size());
      }
    }
    return state;
  }

  void merge(std::string_view other_state) override {
    std::int64_t width = 0;
    take_values(other_state, &width, 1);
    for (std::vector<float> features(width); !other_state.empty();) {
      std::int64_t number = 0;
      Pair pair{};
      take_values(other_state, &number, 1);
      take_values(other_state, &pair, 1);
      take_values(other_state, features.data(), features.size());
      add(number, pair);
      if (_method.neutralises && !_exposures) _exposures.emplace(width);
      if (_exposures) _exposures->append(features);
    }
  }

 private:
  using Pair = std::array<double, 2>;  // The prediction and the target.
  struct Group {
    std::vector<Pair> pairs;
    std::vector<std::uint32_t> rows;  // Among the exposures.
  };

  void add(std::int64_t number, Pair pair) {
    _groups[number].pairs.push_back(pair);
    if (_method.neutralises) _groups[number].rows.push_back(_rows++);
  }

  Method _method;
  std::map<std::int64_t, Group> _groups;
  std::optional<Exposures> _exposures;
  std::uint32_t _rows = 0;
  std::size_t _scored = 0;
};

MetricSpec group_metric(const char* name, const char* summary, Method method) {
  std::vector<std::string> needs{"target", "prediction", "group"};
  if (method.neutralises) needs.emplace_back("features");
  return {name, summary, Goal::Maximise, needs, [method] { return std::make_unique<GroupMetric>(method); }};
}

}  // namespace

std::vector<MetricSpec> group_metrics() {
  return {
      group_metric("group_pearson", "Mean over the groups of the linear correlation in each.", {pearson}),
      group_metric("group_spearman", "Mean over the groups of the correlation of ranks in each.", {spearman}),
      group_metric("group_sharpe", "group_pearson over its standard deviation among the groups.",
                   {.correlate = pearson, .is_per_deviation = true}),
      group_metric("numerai_corr", "Mean over the groups of a correlation that stresses the tails.",
                   {tail_correlation}),
      group_metric("fnc",
                   "Feature-neutral correlation: the same, of what data.neutral cannot explain linearly.",
                   {.correlate = tail_correlation, .neutralises = true})};
}

}  // namespace zoo::tabular

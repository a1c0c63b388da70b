#include "tools/c_api/metric.h"

#include "zoo/error.h"

namespace zoo::c_api {
namespace {

class CallersMetric : public Metric {
 public:
  CallersMetric(const zoo_metric& functions, std::vector<std::string> needs)
      : _functions(functions), _needs(std::move(needs)), _state(functions.open(functions.context)) {}
  CallersMetric(const CallersMetric&) = delete;
  CallersMetric& operator=(const CallersMetric&) = delete;
  ~CallersMetric() override { _functions.close(_state); }

  void update(const Observations& batch) override {
    std::vector<zoo_matrix> outputs;
    for (const std::string& need : _needs) {
      const std::span<const double> values = batch.values(need);
      const std::size_t columns = batch.columns(need);
      outputs.push_back({values.data(), columns == 0 ? 0 : values.size() / columns, columns});
    }
    _functions.update(_state, outputs.data());
  }

  double value() override { return _functions.value(_state); }

  std::string state() const override { refuse_ranks(); }
  void merge(std::string_view /*other_state*/) override { refuse_ranks(); }

 private:
  [[noreturn]] static void refuse_ranks() {
    throw InputError("several ranks cannot share a metric of the caller's. Write it as a plugin.");
  }

  zoo_metric _functions;
  std::vector<std::string> _needs;
  void* _state;
};

}  // namespace

MetricSpec import_metric(const zoo_metric& metric) {
  if (metric.name == nullptr || metric.needs == nullptr || metric.open == nullptr ||
      metric.update == nullptr || metric.value == nullptr || metric.close == nullptr) {
    throw InputError("of a metric's members, only the context may be NULL.");
  }
  std::vector<std::string> needs;
  for (const char* const* need = metric.needs; *need != nullptr; ++need) needs.emplace_back(*need);
  return {metric.name, "The caller's.", metric.is_minimised != 0 ? Goal::Minimise : Goal::Maximise, needs,
          [metric, needs] { return std::make_unique<CallersMetric>(metric, needs); }};
}

}  // namespace zoo::c_api

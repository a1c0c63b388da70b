#include <cmath>
#include <numeric>

#include "core/metrics/built_in.h"

namespace zoo {
namespace {

/// A function of the mean of one output.
class TokenMean : public CountingMetric {
 public:
  TokenMean(std::string output, double (*finish)(double))
      : CountingMetric(2), _output(std::move(output)), _finish(finish) {}

  void update(const Observations& batch) override {
    const std::span<const double> values = batch.values(_output);
    counts[0] += std::reduce(values.begin(), values.end());
    counts[1] += static_cast<double>(values.size());
  }

  double value() override { return _finish(counts[0] / counts[1]); }

 private:
  std::string _output;
  double (*_finish)(double);
};

MetricSpec token_mean(const char* name, const char* summary, Goal goal, const char* output,
                      double (*finish)(double)) {
  return {name, summary, goal, {output}, [=] { return std::make_unique<TokenMean>(output, finish); }};
}

}  // namespace

std::vector<MetricSpec> sequence_metrics() {
  return {token_mean("perplexity", "Per token, without label smoothing.", Goal::Minimise, "token_loss",
                     [](double mean) { return std::exp(mean); }),
          token_mean("token_accuracy", "Share of next tokens that are the model's first choice.",
                     Goal::Maximise, "token_correct", [](double mean) { return mean; })};
}

}  // namespace zoo

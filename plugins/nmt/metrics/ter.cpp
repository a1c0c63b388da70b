#include <algorithm>
#include <climits>

#include "plugins/nmt/metrics/metrics.h"
#include "plugins/nmt/metrics/reference_metric.h"
#include "zoo/edits.h"

namespace zoo::nmt {
namespace {

class Ter : public ReferenceMetric {
 public:
  Ter() : ReferenceMetric(2) {}

  double value() override { return 100 * (counts[1] > 0 ? counts[0] / counts[1] : std::min(counts[0], 1.0)); }

  std::string signature() const override {
    return signature_with("case:lc|tok:tercom|norm:no|punct:yes|asian:no");
  }

 private:
  /// The edits to the nearest reference, over their mean length.
  void add(std::string_view hypothesis, std::span<const std::string> references) override {
    int fewest = INT_MAX;
    for (const std::string& reference : references) {
      const auto [edits, words] = count_edits(hypothesis, reference);
      fewest = std::min(fewest, edits);
      counts[1] += words / static_cast<double>(references.size());
    }
    counts[0] += fewest;
  }
};

}  // namespace

std::vector<MetricSpec> ter_metrics() {
  return {{"ter",
           "Word edits and shifts per 100 reference words.",
           Goal::Minimise,
           {"hypothesis", "reference"},
           [] { return std::make_unique<Ter>(); }}};
}

}  // namespace zoo::nmt

#include "plugins/nmt/metrics/reference_metric.h"

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "zoo/text.h"

namespace zoo::nmt {
namespace {

/// The release whose results and signatures these are.
constexpr const char* sacrebleu_version = "2.6.0";

std::span<const std::string> further_references_in(const Observations& batch) {
  try {
    return batch.texts(further_references);
  } catch (const std::logic_error&) {
    return {};
  }
}

}  // namespace

void ReferenceMetric::update(const Observations& batch) {
  const auto hypotheses = batch.texts("hypothesis");
  const auto first = batch.texts("reference");
  const auto further = further_references_in(batch);
  for (std::size_t i = 0; i < first.size(); ++i) {
    std::vector<std::string> references{first[i]};
    for (std::string_view rest = further.empty() ? std::string_view() : further[i]; !rest.empty();) {
      references.emplace_back(rest.substr(0, rest.find('\n')));
      rest.remove_prefix(std::min(references.back().size() + 1, rest.size()));
    }
    add(hypotheses[i], references);
    counts[counts.size() - 2] += static_cast<double>(references.size());
    counts.back() += 1;
  }
}

std::string ReferenceMetric::signature_with(std::string_view options) const {
  const double references = counts.back() > 0 ? counts[counts.size() - 2] / counts.back() : 1;
  return cat("nrefs:", references, '|', options, "|version:", sacrebleu_version);
}

}  // namespace zoo::nmt

#include "plugins/variant/calls/accuracy.h"

#include <algorithm>

#include "zoo/text.h"

namespace zoo::variant {
namespace {

constexpr double highest_counted_quality = 1000;

}  // namespace

double Outcomes::f1() const {
  return found == 0 && missed + wrong > 0 ? 0 : 2 * precision() * recall() / (precision() + recall());
}

Outcomes& Accuracy::at(double quality) {
  return _by_quality[static_cast<int>(std::min(quality, highest_counted_quality))];
}

Outcomes Accuracy::total() const {
  return _by_quality.empty() ? Outcomes() : by_least_quality().back();
}

std::vector<Outcomes> Accuracy::by_least_quality() const {
  Outcomes kept;
  for (const auto& [quality, own] : _by_quality) kept.missed += own.found + own.missed;
  std::vector<Outcomes> steps;
  steps.reserve(_by_quality.size());
  for (const auto& [quality, own] : _by_quality) {
    kept = {kept.found + own.found, kept.missed - own.found, kept.right + own.right, kept.wrong + own.wrong};
    steps.push_back(kept);
  }
  return steps;
}

std::vector<std::pair<std::string, double>> Accuracies::figures() const {
  std::vector<std::pair<std::string, double>> figures;
  for (const auto& [kind, all] : {std::pair{"snp_", snps.total()}, {"indel_", indels.total()}}) {
    for (const auto& [name, value] : {std::pair{"tp", all.found},
                                      {"fp", all.wrong},
                                      {"fn", all.missed},
                                      {"precision", all.precision()},
                                      {"recall", all.recall()},
                                      {"f1", all.f1()}}) {
      figures.emplace_back(cat(kind, name), value);
    }
  }
  return figures;
}

}  // namespace zoo::variant

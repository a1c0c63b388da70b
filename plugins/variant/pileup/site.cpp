#include "plugins/variant/pileup/site.h"

#include <algorithm>

namespace zoo::variant {

bool Site::is_snp() const {
  return std::ranges::all_of(alleles, [](const std::string& allele) { return allele.size() == 1; });
}

std::vector<AlleleSet> allele_sets(const Site& site) {
  const auto count = static_cast<int>(site.alleles.size());
  std::vector<AlleleSet> sets;
  for (int allele = 1; allele < count; ++allele) sets.push_back({allele});
  for (int first = 1; first < count; ++first) {
    for (int second = first + 1; second < count; ++second) sets.push_back({first, second});
  }
  return sets;
}

}  // namespace zoo::variant

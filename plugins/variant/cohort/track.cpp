#include "plugins/variant/cohort/track.h"

#include <cmath>

#include "plugins/variant/calls/vcf_writer.h"

namespace zoo::variant {

SampleCall SampleCall::from(const Call& call) {
  const Genotype alleles = call.genotype();
  return {.site = call.site,
          .genotype = std::vector<int>(alleles.begin(), alleles.begin() + call.ploidy),
          .is_known = !genotype_text(call).starts_with('.'),
          .quality = std::round(10 * call.quality()) / 10,
          .genotype_quality = call.genotype_quality(),
          .likelihoods = call.likelihoods()};
}

std::vector<std::vector<int>> all_genotypes(std::size_t alleles, std::size_t ploidy) {
  std::vector<std::vector<int>> genotypes(count_genotypes(alleles, ploidy));
  for (int index = 0; std::vector<int>& genotype : genotypes) {
    const auto [first, second] = Call::genotype_at(index);
    genotype = ploidy == 1 ? std::vector{index} : std::vector{first, second};
    ++index;
  }
  return genotypes;
}

}  // namespace zoo::variant

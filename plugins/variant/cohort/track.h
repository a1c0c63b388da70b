#pragma once

#include <optional>
#include <vector>

#include "plugins/variant/calls/call.h"
#include "plugins/variant/calls/reference_blocks.h"

namespace zoo::variant {

/// A call with no more than a gVCF keeps of it, so that a cohort is the same from reads and from gVCFs.
struct SampleCall {
  static SampleCall from(const Call& call);

  bool passes() const { return is_known && genotype != std::vector<int>(genotype.size()); }

  Site site;
  std::vector<int> genotype;  ///< An allele for each copy; the reference's if it is not known.
  bool is_known = false;
  double quality = 0;
  int genotype_quality = 0;
  std::vector<int> likelihoods;       ///< PL
  std::optional<Position> phase_set;  ///< PS
};

/// What one sample has in a window, by position. That includes calls which reach in from before.
struct Track {
  std::vector<SampleCall> calls;
  std::vector<ReferenceBlock> blocks;
};

inline std::size_t count_genotypes(std::size_t alleles, std::size_t ploidy) {
  return ploidy == 1 ? alleles : alleles * (alleles + 1) / 2;
}

/// For each PL in turn, its genotype.
std::vector<std::vector<int>> all_genotypes(std::size_t alleles, std::size_t ploidy);

}  // namespace zoo::variant

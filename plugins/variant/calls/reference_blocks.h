#pragma once

#include <array>
#include <functional>

#include "plugins/variant/pileup/candidates.h"

namespace zoo::variant {

/// A stretch that a gVCF writes as one record. Its figures are those of its least certain position.
struct ReferenceBlock {
  Interval span;
  char base = 'N';  ///< The reference's first.
  int copies = 0;   ///< Of another allele, in the likeliest genotype.
  int genotype_quality = 0;
  int min_depth = 0;
  std::array<int, 3>
      likelihoods{};  ///< Of no, one and two copies. A haploid block has no use for the second.
  int ploidy = 2;

  /// Whether enough reads show that the sample has the reference here.
  bool is_reference() const;
};

/// From read counts alone, over the positions of the window whose base is known. `ploidy_at` is 0 for those
/// that are not wanted.
std::vector<ReferenceBlock> find_reference_blocks(const AlleleCounts& counts, Interval window,
                                                  const Bases& reference,
                                                  const std::function<int(Position)>& ploidy_at);

}  // namespace zoo::variant

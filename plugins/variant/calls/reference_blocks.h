#pragma once

#include <array>
#include <functional>

#include "plugins/variant/pileup/candidates.h"

namespace zoo::variant {

/// A stretch that a gVCF writes as one record. Its figures are those of its least certain position.
struct ReferenceBlock {
  Interval span;
  bool is_reference = true;  ///< Otherwise it is one position whose reads speak for another genotype.
  int genotype_quality = 0;
  int min_depth = 0;
  std::array<int, 3> likelihoods{};
};

/// From read counts alone, over the `wanted` positions of the window whose base is known.
std::vector<ReferenceBlock> find_reference_blocks(const AlleleCounts& counts, Interval window,
                                                  const Bases& reference,
                                                  const std::function<bool(Position)>& wanted);

}  // namespace zoo::variant

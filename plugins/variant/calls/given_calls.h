#pragma once

#include "zoo/family.h"

namespace zoo::variant {

/// Scores another caller's VCF as zoo's own calls are. It needs no reads. `columns` is `truth.sample`.
GivenPredictions score_vcf(const Inputs& inputs, const InputFile& file,
                           const std::vector<std::string>& columns);

}  // namespace zoo::variant

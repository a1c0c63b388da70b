#pragma once

#include <filesystem>

#include "plugins/variant/calls/accuracy.h"
#include "zoo/inputs.h"
#include "zoo/settings.h"

namespace zoo::variant {

struct ScoredVcf {
  std::size_t records = 0;
  Accuracies accuracies;
};

/// Scores another caller's VCF as zoo's own calls are. It needs no reads, and only settings of Scope::Files.
/// The false and missed sites are written to `mistakes`, unless that is empty.
ScoredVcf score_vcf(const Settings& settings, const Inputs& inputs, const InputFile& file,
                    const std::filesystem::path& mistakes = {});

}  // namespace zoo::variant

#pragma once

#include "zoo/reviewer.h"

namespace zoo::variant {

/// Lists false and missed sites, and shows what a lab checks in a VCF.
class CallReviewer : public Reviewer {
 public:
  std::unique_ptr<Scorer> listing_scorer(const Inputs& inputs,
                                         const std::filesystem::path& mistakes) const override;
  /// Without a name for `mistakes` it only scores.
  GivenPredictions list_mistakes(const Settings& settings, const Inputs& inputs, const InputFile& file,
                                 const std::filesystem::path& mistakes) const override;
  std::vector<Finding> review(const Settings& settings, const Inputs& inputs,
                              const InputFile& file) const override;
};

}  // namespace zoo::variant

#pragma once

#include <memory>
#include <optional>

#include "plugins/variant/calls/call.h"
#include "plugins/variant/calls/ploidy.h"
#include "zoo/settings.h"

namespace zoo::variant {

class GivenSites;
class Sample;

/// How the images of a site become a call.
class Caller {
 public:
  /// It reads `call.sites`.
  Caller(const Settings& settings, const Sample& sample);
  /// For candidates that are already chosen, so it refuses `call.sites`. `contigs` are those that the
  /// settings' names are checked against, or null.
  Caller(const Settings& settings, const Contigs* contigs);

  const Ploidy& ploidy() const { return _ploidy; }
  /// Null unless the calls are to be made at given sites.
  const GivenSites* sites() const { return _sites.get(); }

  Call operator()(const Site& site, std::span<const ScoredImage> images,
                  std::optional<MergeRule> rule = {}) const;
  /// The same, but no alternative is dropped.
  Call with_all_alleles(const Site& site, std::span<const ScoredImage> images) const;

 private:
  Call fit_ploidy(Call call, MergeRule rule) const;

  MergeRule _rule;
  Ploidy _ploidy;
  std::shared_ptr<const GivenSites> _sites;
};

}  // namespace zoo::variant

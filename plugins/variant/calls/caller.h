#pragma once

#include <optional>
#include <set>

#include "plugins/variant/calls/call.h"
#include "zoo/settings.h"

namespace zoo::variant {

/// How the images of a site become a call.
class Caller {
 public:
  /// `contigs` are those that the settings' names are checked against.
  Caller(const Settings& settings, const Contigs* contigs);

  Call operator()(const Site& site, std::span<const ScoredImage> images,
                  std::optional<MergeRule> rule = {}) const;

 private:
  MergeRule _rule;
  std::set<std::string> _haploid;
  Regions _pseudoautosomal;
};

}  // namespace zoo::variant

#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "plugins/variant/pileup/site.h"
#include "zoo/inputs.h"

namespace zoo::variant {

class Sample;

/// The records of `call.sites` that lie in a sample's regions, with their alleles and IDs.
class GivenSites {
 public:
  GivenSites(const InputFile& file, const Sample& sample);

  /// Those that start in the window, by position. Throws an InputError if the reference has other bases than
  /// one's REF.
  std::span<const Site> in(const Locus& window, const Reference& reference) const;

 private:
  std::string _name;
  std::map<std::string, std::vector<Site>> _sites;
};

}  // namespace zoo::variant

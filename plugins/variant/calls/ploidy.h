#pragma once

#include <set>
#include <string>

#include "plugins/variant/genome/regions.h"
#include "zoo/settings.h"

namespace zoo::variant {

/// How many copies of each part of the genome a sample has: one or two.
class Ploidy {
 public:
  /// `contigs` are those that the settings' names are checked against, or null.
  Ploidy(const Settings& settings, const Contigs* contigs);

  int at(const std::string& contig, Position position) const;

 private:
  int _usual = 2;
  std::set<std::string> _haploid;
  Regions _pseudoautosomal;
};

/// Throws an InputError for a ploidy that cannot be called, and for settings that contradict it.
void check_ploidy(const Settings& settings);

}  // namespace zoo::variant

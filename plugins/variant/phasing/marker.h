#pragma once

#include <array>
#include <string>

#include "plugins/variant/genome/read.h"

namespace zoo::variant {

/// A heterozygous site, which tells the reads of two haplotypes apart.
class Marker {
 public:
  /// The alleles are spelt as in a VCF, and take the place of `span`.
  Marker(Interval span, std::array<std::string, 2> alleles, const Bases& reference);

  Position position() const { return _span.begin; }

  /// Phred-scaled odds that the read has the first allele; negative for the second, and 0 if it does not say.
  int weigh(const Read& read, const Bases& reference) const;

 private:
  int weigh_bases(const Read& read, const Bases& reference, int trust) const;
  int weigh_length(const Read& read, int trust) const;

  Interval _span;
  std::array<std::string, 2> _alleles;
  Position _reach;  // The end of the repeat along which an indel may be written.
};

}  // namespace zoo::variant

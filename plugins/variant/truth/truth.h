#pragma once

#include <optional>

#include "plugins/variant/truth/haplotypes.h"

namespace zoo::variant {

/// A sample's known genotypes, and the regions in which they are complete.
class Truth {
 public:
  /// `regions` are those that will be asked for, or null. `sample` picks a column if the file has several.
  Truth(const InputFile& vcf, const InputFile& confident, const Reference& reference, const Regions* regions,
        const std::string& sample);

  /// Those whose anchor lies in the locus.
  std::span<const Change> changes(const Locus& locus) const;
  const Regions& confident() const { return _confident; }

 private:
  Regions _confident;
  std::map<std::string, std::vector<Change>> _changes;
};

/// The changes of one genotype. An MNP becomes SNPs, and symbolic alleles are left out.
std::vector<Change> changes_of(Position position, std::span<const std::string> alleles,
                               std::span<const int> genotype);

}  // namespace zoo::variant

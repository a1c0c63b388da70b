#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/variant/genome/reference.h"

namespace zoo::variant {

/// One allele of a genotype: `span` of the reference replaced by `bases`, with nothing that both share.
struct Change {
  /// From a VCF's spelling, whose REF starts at `position`.
  static Change from_alleles(Position position, std::string_view reference, std::string_view alternative,
                             int copies);

  bool is_snp() const { return span.end - span.begin == std::ssize(bases); }
  /// Whether one haplotype can hold this and then `next`.
  bool precedes(const Change& next) const;

  Interval span;
  std::string bases;
  int copies = 1;
  Position anchor = 0;  ///< The VCF's position, which decides whether it is inside a region.
  double quality = 0;   ///< A call's QUAL.
};

/// The changes of one genotype. An MNP becomes SNPs, and alleles that are symbolic or bring unknown bases are
/// left out.
std::vector<Change> changes_of(Position position, std::span<const std::string> alleles,
                               std::span<const int> genotype);

/// Changes are compared by the haplotypes that they spell, a group at a time.
struct ChangeGroup {
  Interval span;
  std::vector<std::size_t> first;  ///< Indices into the two lists that were grouped.
  std::vector<std::size_t> second;
};

/// Joins changes that lie near each other or in one repeat. A group with more than `most_first` or
/// `most_second` of a kind is cut at its widest gap.
std::vector<ChangeGroup> group_changes(std::span<const Change> first, std::span<const Change> second,
                                       const Bases& reference, std::size_t most_first,
                                       std::size_t most_second);

/// `kept` has a bit for each of `members` that is in the two haplotypes.
using PhasingVisitor = std::function<void(unsigned kept, const std::string& one, const std::string& other)>;

/// Visits every way to leave out some of the changes and lay the rest on two haplotypes of `span`.
void for_each_phasing(std::span<const Change> changes, std::span<const std::size_t> members, Interval span,
                      const Bases& reference, const PhasingVisitor& visit);

}  // namespace zoo::variant

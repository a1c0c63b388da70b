#pragma once

#include <span>
#include <string>
#include <vector>

#include "plugins/variant/genome/read.h"

namespace zoo::variant {

/// A candidate: a position with the alleles that enough reads show there.
struct Site {
  std::string contig;
  Position position = 0;
  std::vector<std::string> alleles;  ///< As a VCF spells them, the reference's first.
  std::vector<int> counts;           ///< Of reads, by allele.
  int depth = 0;
  std::string id;  ///< Of a given site that has one.

  Interval span() const { return {position, position + std::ssize(alleles[0])}; }
  bool is_snp() const;
};

/// The alternatives that one image asks about, as indices into Site::alleles: one, or a pair.
using AlleleSet = std::vector<int>;

/// Each alternative, then each pair of them.
std::vector<AlleleSet> allele_sets(const Site& site);

/// A site as reads show it.
struct Candidate {
  Site site;
  std::vector<Allele> alternatives;  ///< In the order of the site's.
  Position reach = 0;  ///< A read like the reference must go beyond this to rule the alternatives out.
};

/// Visits each run of candidates or calls whose sites overlap, one the next. They are in order.
template <typename AtSite, typename Visit>
void for_each_cluster(std::span<AtSite> all, const Visit& visit) {
  for (std::size_t first = 0, next = 0; first < all.size(); first = next) {
    for (Position end = all[first].site.span().end; next < all.size() && all[next].site.position < end;
         ++next) {
      end = std::max(end, all[next].site.span().end);
    }
    visit(all.subspan(first, next - first));
  }
}

}  // namespace zoo::variant

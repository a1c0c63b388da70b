#pragma once

#include <span>
#include <vector>

#include "plugins/variant/calls/call.h"
#include "plugins/variant/calls/ploidy.h"
#include "plugins/variant/sample.h"

namespace zoo::variant {

/// Whether it has alternatives, and each is `*` or spells other bases than REF's.
bool can_be_genotyped(const Site& site);

/// From the first one's start to the furthest end. There is one at least.
Interval hull_of(std::span<const Site> sites);

/// Genotypes a window's given sites, however they spell their alleles, from the calls that its reads give.
class SiteGenotyper {
 public:
  /// It refers to the sites, which are in order, and to the evidence.
  SiteGenotyper(std::span<const Site> given, const Sample& sample, const Evidence& evidence);

  /// Those that bear on the sites, among them every given allele that even one read shows.
  const std::vector<Candidate>& candidates() const { return _candidates; }

  /// One for each site. `found` are the calls of the candidates, with all of their alleles.
  std::vector<Call> genotype(std::span<const Call> found, const Ploidy& ploidy) const;

 private:
  /// A candidate's alternative.
  struct Part {
    std::size_t candidate;
    int allele;

    auto operator<=>(const Part&) const = default;
  };

  /// How the reads show a given allele.
  struct Spelling {
    std::vector<Change> changes;  ///< As far left as they go.
    std::vector<Part> parts;      ///< None unless reads show all of it.
    int reads = 0;
  };

  std::vector<Change> changes_in(const Site& site, int allele) const;
  Spelling spell(const Site& site, int allele) const;
  /// The alternatives of all candidates that may touch the span.
  std::vector<Part> parts_near(Interval span) const;
  Change change_of(Part part) const;
  int count_reads(std::span<const Part> parts) const;
  CopyProbabilities judge_unseen(const Change& change) const;
  Call call_at(Site site, std::span<const Spelling> spellings, std::span<const Call> found) const;

  std::span<const Site> _given;
  const Evidence& _evidence;
  Bases _reference;
  std::vector<Candidate> _candidates;
  Position _longest_candidate = 0;
};

}  // namespace zoo::variant

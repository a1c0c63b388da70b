#pragma once

#include <optional>
#include <span>

#include "plugins/variant/pileup/site.h"

namespace zoo::variant {

struct CandidateOptions {
  int min_base_quality = 10;
  int min_reads = 2;
  int lone_read_depth = 0;  ///< Up to this depth, one read is enough.
  double snp_fraction = 0.12;
  double indel_fraction = 0.06;
};

/// How many usable reads show each allele at each position of a stretch.
class AlleleCounts {
 public:
  struct Seen {
    Position position;
    Allele allele;
    int reads;
  };

  AlleleCounts(std::span<const Read> reads, Interval span, int min_base_quality);

  int depth(Position position) const { return _depths[position - _span.begin]; }
  int reference_reads(Position position) const { return _matches[position - _span.begin]; }
  /// Those with a deletion over the position, which `depth` leaves out.
  int deleting_reads(Position position) const { return _deletions[position - _span.begin]; }
  /// The alleles that differ from the reference, by position.
  std::span<const Seen> alleles(Interval span) const;
  Interval span() const { return _span; }

 private:
  Interval _span;
  std::vector<int> _depths;
  std::vector<int> _matches;
  std::vector<int> _deletions;
  std::vector<Seen> _seen;
};

/// The setting that keeps an allele from being a candidate, or null.
const char* failed_threshold(const AlleleCounts::Seen& seen, int depth, const CandidateOptions& options);

/// By position. Alleles that are `given`, in that order too, need no more than one read.
std::vector<Candidate> find_candidates(const std::string& contig, const AlleleCounts& counts,
                                       const Bases& reference, const CandidateOptions& options,
                                       std::span<const Edit> given = {});

}  // namespace zoo::variant

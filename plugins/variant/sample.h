#pragma once

#include <memory>
#include <optional>

#include "plugins/variant/genome/alignments.h"
#include "plugins/variant/pileup/candidates.h"
#include "plugins/variant/pileup/painter.h"
#include "plugins/variant/truth/truth.h"

namespace zoo::variant {

/// The reads of a window, realigned, with what they show.
struct Evidence {
  Locus window;
  Bases reference;
  std::vector<Read> reads;
  Position longest_read = 0;
  AlleleCounts counts;
  std::vector<Candidate> candidates;  ///< Also those a little outside the window.
};

/// One corpus of reads, opened and checked. Threads may share it.
class Sample {
 public:
  Sample(const Corpus& corpus, const Settings& settings);

  const std::string& name() const { return _alignments.sample_name(); }
  const std::string& file_name() const { return _alignments.contigs().file_name; }
  const Reference& reference() const { return _reference; }
  const CandidateOptions& thresholds() const { return _thresholds; }
  /// Null without a truth set.
  const Truth* truth() const { return _truth.get(); }
  bool is_wanted(const std::string& contig, Position position) const;

  /// Stretches that can be worked on by themselves and that cover the regions, in the reference's order.
  std::vector<Locus> windows() const;

  /// With a margin, so that no result depends on where windows end.
  std::vector<Read> fetch(const Locus& window, ReadCounts& counts) const;
  /// Of all the reads that overlap the locus, not only those that start in it.
  ReadCounts count_overlapping(const Locus& locus) const;
  Evidence examine(const Locus& window, std::vector<Read> reads) const;
  Painter painter(const Evidence& evidence, const Candidate& candidate, const ImageFormat& format) const;

 private:
  Reference _reference;
  Alignments _alignments;
  std::optional<Regions> _regions;
  std::unique_ptr<Truth> _truth;
  bool _is_long;
  bool _realigns;
  int _min_mapping_quality;
  CandidateOptions _thresholds;
};

/// The corpus's DeepVariant examples, also if they were given as the first, unnamed input. Otherwise throws
/// an InputError unless it has reads and a reference, and with `needs_labels` a truth set.
std::optional<InputFile> examples_of(const Corpus& corpus, bool needs_labels);

}  // namespace zoo::variant

#pragma once

#include <memory>
#include <optional>

#include "plugins/variant/genome/survey.h"
#include "plugins/variant/pileup/candidates.h"
#include "plugins/variant/pileup/painter.h"
#include "plugins/variant/settings.h"
#include "plugins/variant/truth/truth.h"

namespace zoo::variant {

/// The reads in and around a window, with their edits.
struct Pile {
  Locus window;
  Interval sites;   ///< Where a candidate may bear on those in the window.
  Bases reference;  ///< Only what the reads need.
  std::vector<Read> reads;
};

/// The reads of a window, realigned, with what they show.
struct Evidence {
  Locus window;
  Bases reference;
  std::vector<Read> reads;
  Position longest_read = 0;
  AlleleCounts counts;
  std::vector<Candidate> candidates;  ///< Also those a little outside the window.
};

/// One corpus of reads, opened and checked. Several parts of `reads` (see zoo/input_parts.h) are lanes of one
/// sample; genome/lanes.h groups those of a cohort. Threads may share it.
class Sample {
 public:
  Sample(const Corpus& corpus, const Settings& settings)
      : Sample(corpus, read_settings<SampleSettings>(settings)) {}
  /// `regions` are the corpus's, if they have been read already.
  Sample(const Corpus& corpus, const SampleSettings& settings, const std::optional<Regions>& regions = {});

  const std::string& name() const { return _name; }
  const std::string& file_name() const { return _alignments.contigs().file_name; }
  /// One for each lane.
  const std::vector<InputFile>& files() const { return _alignments.files(); }
  const Reference& reference() const { return _reference; }
  const Survey& survey() const { return _survey; }
  const CandidateOptions& thresholds() const { return _thresholds; }
  /// Null without a truth set.
  const Truth* truth() const { return _truth.get(); }
  /// Whether neither regions nor a truth set say where to look.
  bool is_whole() const { return !_scope; }
  bool is_wanted(const std::string& contig, Position position) const;
  /// The first position of the locus that the regions hold.
  std::optional<Position> first_wanted(const Locus& locus) const;
  /// Throws an InputError if reads that are asked for lie on a contig that the reference lacks.
  void require_all_contigs() const;

  /// Stretches that can be worked on by themselves, in the reference's order. They cover the regions, or with
  /// a truth set their confident parts.
  const std::vector<Locus>& windows() const { return _windows; }
  bool has_windows_on(const std::string& contig) const { return _first_windows.contains(contig); }

  /// With a margin, so that no result depends on where windows end. Of all windows, one counts each read.
  Pile fetch(const Locus& window, ReadCounts& counts) const;
  /// Of all the reads that overlap the locus, not only those that start in it.
  ReadCounts count_overlapping(const Locus& locus) const;
  Evidence examine(Pile pile) const;
  Painter painter(const Evidence& evidence, const Candidate& candidate, const ImageFormat& format) const;

 private:
  void plan_windows();
  void add_windows(const Contig& contig);
  Pile fetch_around(const Locus& window, Interval sites, ReadCounts& counts) const;
  void compare_md5(const std::string& contig) const;

  Reference _reference;
  Alignments _alignments;
  Survey _survey;
  std::string _name;
  bool _is_long;
  bool _realigns;
  ReadLimits _limits;
  CandidateOptions _thresholds;
  std::optional<Regions> _regions;
  std::unique_ptr<Truth> _truth;
  std::optional<Regions> _scope;  // What the regions and the confident ones share.
  std::vector<Locus> _windows;
  std::map<std::string, Position> _first_windows;  // Where each contig's begins.
};

/// The corpus's DeepVariant examples, also if they were given as the first, unnamed input. Otherwise throws
/// an InputError unless it has reads and a reference, and with `needs_labels` a truth set.
std::optional<InputFile> examples_of(const Corpus& corpus, bool needs_labels);

}  // namespace zoo::variant

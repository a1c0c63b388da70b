#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>

#include "plugins/variant/genome/read.h"
#include "plugins/variant/genome/read_counts.h"

namespace zoo::variant {

struct ReadOptions {
  std::optional<std::string> sample;
  std::optional<int> default_quality;
};

struct ReadLimits {
  int min_mapping_quality = 0;
  int min_base_quality = 0;
  std::size_t max_depth = 0;
};

/// What the header and the index say of one contig.
struct ContigFacts {
  std::int64_t reads = 0;  ///< See AlignmentFile::count_placed.
  std::string md5;         ///< Empty if the header has none.
};

/// Says from a read's span whether to count it, so that of the windows that fetch it only one does.
using IsCounted = std::function<bool(Interval)>;

/// One sample's reads in indexed BAM or CRAM files, one for each lane, as if those were merged. Threads may
/// share one.
class Alignments {
 public:
  /// Checks the files, their indexes, and their contigs against `reference`, which must outlive it.
  Alignments(const std::vector<InputFile>& files, const Reference& reference, const ReadOptions& options);
  Alignments(const Alignments&) = delete;
  Alignments& operator=(const Alignments&) = delete;
  ~Alignments();

  const std::vector<InputFile>& files() const;
  /// Nothing if neither the files nor the options name it.
  const std::optional<std::string>& sample_name() const;
  /// The PL of each of its read groups.
  const std::set<std::string>& platforms() const;
  const Contigs& contigs() const;
  ContigFacts facts(const std::string& contig) const;
  std::int64_t count_unplaced() const;

  /// The usable reads that overlap `locus`, by start, without their edits.
  std::vector<Read> fetch(const Locus& locus, const ReadLimits& limits, const IsCounted& is_counted,
                          ReadCounts& counts) const;
  /// Only the first `count` that start in it.
  std::vector<Read> glance(const Locus& locus, std::size_t count) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> _impl;
};

}  // namespace zoo::variant

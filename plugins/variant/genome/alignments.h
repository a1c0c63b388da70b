#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "plugins/variant/genome/read.h"
#include "zoo/log.h"

namespace zoo::variant {

struct ReadOptions {
  std::optional<std::string> sample;
  std::optional<int> default_quality;

  std::size_t max_starts = 200;  ///< In each 100 bases.
};

/// Says from a read's span whether to count it, so that of the windows that fetch it only one does.
using IsCounted = std::function<bool(Interval)>;
struct ReadCounts {
  std::int64_t used = 0;
  std::int64_t flagged =
      0;  ///< Duplicate, secondary, supplementary, failed, or with a mate on another contig.
  std::int64_t poorly_mapped = 0;
  Tally without_qualities;
  Tally beyond_depth;
  Tally without_group;

  void merge(const ReadCounts& later);
  /// Throws an InputError if no read had qualities.
  void report(const std::string& file_name) const;
};

/// An indexed BAM or CRAM file of one sample. Threads may share one.
class Alignments {
 public:
  /// Checks the file, its index, and that it belongs to `reference`, which must outlive it.
  Alignments(const InputFile& file, const Reference& reference, const ReadOptions& options);
  Alignments(const Alignments&) = delete;
  Alignments& operator=(const Alignments&) = delete;
  ~Alignments();

  const std::string& sample_name() const;
  const Contigs& contigs() const;
  /// Judged by the first reads.
  bool has_long_reads() const;

  /// The usable reads that overlap `locus`, by start, without their edits.
  std::vector<Read> fetch(const Locus& locus, const IsCounted& is_counted, int min_mapping_quality,
                          ReadCounts& counts) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> _impl;
};

}  // namespace zoo::variant

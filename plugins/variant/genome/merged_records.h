#pragma once

#include <span>
#include <vector>

#include "plugins/variant/genome/alignment_file.h"

namespace zoo::variant {

/// The records of several files that overlap a locus, in the order that `samtools merge` gives them.
class MergedRecords {
 public:
  /// The files must outlive it.
  MergedRecords(std::span<const AlignmentFile> files, const Locus& locus);

  /// False at the end. Throws an InputError if two files hold the same read, which would count twice.
  bool next();

  const bam1_t& record() const { return *_files[_lane].record; }
  /// The index of its file.
  std::size_t lane() const { return _lane; }

 private:
  void advance(std::size_t lane);

  std::span<const AlignmentFile> _files;
  std::vector<Owned<hts_itr_t, hts_itr_destroy>> _iterators;  // Null once a file has no more.
  std::size_t _lane;                                          // Past the files while there is no record.
};

}  // namespace zoo::variant

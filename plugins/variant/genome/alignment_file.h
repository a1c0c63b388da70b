#pragma once

#include <htslib/sam.h>

#include <set>

#include "plugins/variant/genome/hts.h"
#include "plugins/variant/genome/reference.h"

namespace zoo::variant {

/// One thread's handle on a BAM or CRAM file.
struct AlignmentFile {
  /// A CRAM file is decoded from `reference` alone.
  AlignmentFile(const InputFile& file, const Reference& reference);

  bool is_cram() const { return hts_get_format(handle.get())->format == cram; }

  /// Throws an InputError if the index does not describe this file.
  void check_index() const;

  /// Reads into `record`; false at the end. Without an iterator it goes on from where the file stands.
  bool next(hts_itr_t* iterator) const;

  /// Over the reads that overlap the locus; null if the header lacks its contig.
  Owned<hts_itr_t, hts_itr_destroy> query(const Locus& locus) const;
  /// Placed on the contig. Of a CRAM file it is only known whether there is any, which counts as 1.
  std::int64_t count_placed(const std::string& contig) const;
  /// The unmapped reads at the file's end.
  std::int64_t count_unplaced() const;

  /// A tag's value on each of the header's lines of one type, such as "RG"; empty where it is absent.
  std::vector<std::string> tags(const char* type, const char* tag) const;
  /// Those that its read groups name.
  std::set<std::string> sample_names() const;

  std::string name;
  std::string reference_name;
  Owned<htsFile, hts_close> handle;
  Owned<sam_hdr_t, sam_hdr_destroy> header;
  Owned<hts_idx_t, hts_idx_destroy> index;
  Owned<bam1_t, bam_destroy1> record{bam_init1()};
};

}  // namespace zoo::variant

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

  /// The ids of the read groups, by sample.
  std::map<std::string, std::set<std::string, std::less<>>> samples() const;

  std::string name;
  std::string reference_name;
  Owned<htsFile, hts_close> handle;
  Owned<sam_hdr_t, sam_hdr_destroy> header;
  Owned<hts_idx_t, hts_idx_destroy> index;
  Owned<bam1_t, bam_destroy1> record{bam_init1()};
};

}  // namespace zoo::variant

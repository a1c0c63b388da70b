#pragma once

#include <htslib/tbx.h>
#include <htslib/vcf.h>
#include <mutex>
#include <string>

#include "plugins/variant/cohort/track.h"
#include "plugins/variant/genome/hts.h"
#include "plugins/variant/genome/reference.h"

namespace zoo::variant {

/// Whether it is a VCF or BCF file.
bool holds_calls(const InputFile& file);

/// An indexed gVCF that zoo wrote. It is open only while it is read, so a cohort may have more of them than
/// a process may have files. Threads may share it.
class GvcfFile {
 public:
  /// `reference` must outlive it.
  GvcfFile(const InputFile& file, const Reference& reference);

  const std::string& name() const { return _file.name; }
  std::string sample() const { return _header->samples[0]; }

  /// The records that overlap the window.
  Track read(const Locus& window) const;

 private:
  using Handle = Owned<htsFile, hts_close>;
  using Iterator = Owned<hts_itr_t, hts_itr_destroy>;

  Handle open() const;
  void check_header() const;
  void check_index(htsFile& handle) const;
  Iterator query(int contig, Interval span) const;
  /// As `bcf_read`.
  int read_next(htsFile& handle, hts_itr_t& iterator, bcf1_t& record) const;

  InputFile _file;
  const Reference& _reference;
  Owned<bcf_hdr_t, bcf_hdr_destroy> _header;
  Owned<tbx_t, tbx_destroy> _text_index;  // It has this one or the next.
  Owned<hts_idx_t, hts_idx_destroy> _bcf_index;
  mutable std::mutex _mutex;  // Parsing writes to the header.
};

}  // namespace zoo::variant

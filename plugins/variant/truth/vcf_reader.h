#pragma once

#include <htslib/vcf.h>
#include <optional>
#include <set>

#include "plugins/variant/genome/hts.h"
#include "plugins/variant/genome/regions.h"
#include "zoo/line_reader.h"

namespace zoo::variant {

/// Whose genotypes to read.
struct SampleChoice {
  std::string reads_file;
  std::optional<std::string> reads_sample;
  std::vector<std::string> columns;  ///< From `truth.sample`.
};

/// One sample's genotypes in a VCF or BCF file, a record at a time.
class VcfReader {
 public:
  VcfReader(const InputFile& file, const SampleChoice& choice);
  /// At its first sample, or without any.
  explicit VcfReader(const InputFile& file, bool needs_samples = true);
  VcfReader(const VcfReader&) = delete;
  VcfReader& operator=(const VcfReader&) = delete;
  ~VcfReader() { ks_free(&_line); }

  /// Those of the header.
  const std::set<std::string>& declared_contigs() const { return _declared; }

  std::vector<std::string> samples() const {
    return {_header->samples, _header->samples + bcf_hdr_nsamples(_header)};
  }
  std::string sample() const { return _header->samples[_column]; }

  bool next();

  std::string contig() const { return bcf_seqname_safe(_header.get(), _record.get()); }
  Position position() const { return _record->pos; }
  std::string id() const { return _record->n_allele > 0 ? _record->d.id : "."; }
  bool passes() const { return _record->d.n_flt == 0 || (_record->d.n_flt == 1 && _record->d.flt[0] == 0); }
  /// 0 if it is missing.
  double quality() const { return _record->qual > 0 ? _record->qual : 0; }
  /// In upper case, REF first.
  std::vector<std::string> alleles() const;
  /// Two alleles, or none if it is missing or not diploid. A haploid call counts as homozygous.
  std::vector<int> genotype() const;
  /// Each sample's known alleles, however many.
  std::vector<std::vector<int>> all_genotypes() const;
  /// Each sample's values of a FORMAT field, up to the first that is missing.
  std::vector<std::vector<double>> all_numbers(const char* field) const;

 private:
  void read_marked_header(const InputFile& file);
  /// As bcf_read, but it passes over blank lines.
  int read_record();

  std::string _name;
  Owned<htsFile, hts_close> _file;
  std::optional<LineReader> _lines;  // For text with a byte-order mark, which htslib does not know.
  kstring_t _line{};
  Owned<bcf_hdr_t, bcf_hdr_destroy> _header;
  Owned<bcf1_t, bcf_destroy> _record{bcf_init()};
  std::set<std::string> _declared;
  int _column = 0;
  std::int64_t _count = 0;
};

}  // namespace zoo::variant

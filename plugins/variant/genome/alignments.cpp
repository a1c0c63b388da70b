#include "plugins/variant/genome/alignments.h"

#include <algorithm>
#include <mutex>
#include <span>
#include <utility>

#include "plugins/variant/genome/alignment_file.h"
#include "zoo/error.h"
#include "zoo/memory.h"
#include "zoo/random.h"

namespace zoo::variant {
namespace {

constexpr Position start_bin = 100;
constexpr std::size_t memory_step = std::size_t{4} << 20U;

bool is_flagged(const bam1_core_t& core) {
  const bool has_distant_mate =
      (core.flag & (BAM_FPAIRED | BAM_FPROPER_PAIR | BAM_FMUNMAP)) == BAM_FPAIRED && core.mtid != core.tid;
  return has_distant_mate ||
         (core.flag & (BAM_FUNMAP | BAM_FSECONDARY | BAM_FQCFAIL | BAM_FDUP | BAM_FSUPPLEMENTARY)) != 0;
}

std::uint64_t lot_of(std::string_view name) {
  std::uint64_t hash = 0;
  for (const char c : name) hash = (hash * 131) + static_cast<unsigned char>(c);
  return Random({hash}).next();
}

std::vector<CigarStep> cigar_of(const bam1_t& record) {
  std::vector<CigarStep> steps;
  for (const std::uint32_t code : std::span(bam_get_cigar(&record), record.core.n_cigar)) {
    const char letter = bam_cigar_opchr(code);
    if (letter == 'H' || letter == 'P' || bam_cigar_oplen(code) == 0) continue;
    const auto kind = static_cast<CigarStep::Kind>(letter == '=' || letter == 'X' ? 'M' : letter);
    if (steps.empty() || steps.back().kind != kind) steps.push_back({kind, 0});
    steps.back().length += static_cast<std::int32_t>(bam_cigar_oplen(code));
  }
  return steps;
}

Read read_of(const bam1_t& record, int default_quality) {
  const bam1_core_t& core = record.core;
  Read read{.name = bam_get_qname(&record),
            .bases = std::string(core.l_qseq, 'N'),
            .qualities = {bam_get_qual(&record), bam_get_qual(&record) + core.l_qseq},
            .mapping_quality = core.qual,
            .insert_size = static_cast<int>(std::min<hts_pos_t>(std::abs(core.isize), INT32_MAX)),
            .is_reverse = (core.flag & BAM_FREVERSE) != 0,
            .is_second = (core.flag & BAM_FREAD2) != 0};
  const std::uint8_t* packed = bam_get_seq(&record);
  char* bases = read.bases.data();
  for (std::int32_t i = 0; i < core.l_qseq; ++i) bases[i] = seq_nt16_str[bam_seqi(packed, i)];
  if (read.qualities[0] == 0xFF) std::ranges::fill(read.qualities, default_quality);
  read.lot = lot_of(read.name);
  read.align(core.pos, cigar_of(record));
  return read;
}

/// Keeps, of the reads that start in each bin, those with the lowest lots. That does not depend on the
/// window.
class DepthCap {
 public:
  DepthCap(std::size_t most, const IsCounted& is_counted, ReadCounts& counts)
      : _most(most), _is_counted(is_counted), _counts(counts) {}

  void add(Read read) {
    if (!_reads.empty() && read.span.begin / start_bin != _reads.back().span.begin / start_bin) {
      thin();
      _bin_start = _reads.size();
    }
    _counts.used += _is_counted(read.span) ? 1 : 0;
    _unchecked_bytes += sizeof(Read) + (3 * read.bases.size());
    if (_unchecked_bytes > memory_step) require_memory(std::exchange(_unchecked_bytes, 0));
    _reads.push_back(std::move(read));
    if (_reads.size() - _bin_start > 2 * _most) thin();
  }

  std::vector<Read> finish() && {
    thin();
    return std::move(_reads);
  }

 private:
  void thin() {
    const auto bin = std::span(_reads).subspan(_bin_start);
    if (bin.size() <= _most) return;
    std::ranges::stable_sort(bin, {}, &Read::lot);
    for (const Read& read : bin.subspan(_most)) {
      if (!_is_counted(read.span)) continue;
      --_counts.used;
      _counts.beyond_depth.add([&] { return cat("at position ", read.span.begin + 1); });
    }
    std::ranges::stable_sort(bin.first(_most), {}, [](const Read& read) { return read.span.begin; });
    _reads.resize(_bin_start + _most);
  }

  std::size_t _most;
  const IsCounted& _is_counted;
  ReadCounts& _counts;
  std::vector<Read> _reads;
  std::size_t _bin_start = 0;
  std::size_t _unchecked_bytes = 0;
};

}  // namespace

void ReadCounts::merge(const ReadCounts& later) {
  used += later.used;
  flagged += later.flagged;
  poorly_mapped += later.poorly_mapped;
  without_qualities.merge(later.without_qualities);
  beyond_depth.merge(later.beyond_depth);
  without_group.merge(later.without_group);
}

void ReadCounts::report(const std::string& file_name) const {
  if (used == 0 && without_qualities.count() > 0) {
    throw InputError(
        cat(file_name, ": no read has base qualities. To assume one, give --reads.default_quality 30."));
  }
  inform(file_name, ": used ", count_of(used, "read"), "; left out ", with_commas(flagged),
         " by their flags and ", with_commas(poorly_mapped), " below reads.min_mapping_quality.");
  if (used == 0) warn(file_name, " has no usable read in these regions.");
  without_qualities.report(file_name, "left out, without bases or qualities (see reads.default_quality)",
                           "read");
  without_group.report(file_name, "left out, without a read group to tell their sample", "read");
  beyond_depth.report(file_name, "left out, beyond reads.max_starts", "read");
}

struct Alignments::Impl {
  InputFile file;
  const Reference& reference;
  ReadOptions options;
  Contigs contigs;
  std::string sample_name;
  std::set<std::string, std::less<>> read_groups;  // Empty if every read is the sample's.
  bool has_long_reads = false;
  std::mutex mutex;
  std::vector<std::unique_ptr<AlignmentFile>> idle;

  void compare_contigs(const AlignmentFile& opened) {
    const Contigs& known = reference.contigs();
    Tally unknown;
    std::string likeliest;  // A contig that shows why, if none is shared.
    bool shares_one = false;
    for (int id = 0; id < sam_hdr_nref(opened.header.get()); ++id) {
      const std::string name = sam_hdr_tid2name(opened.header.get(), id);
      const Position length = sam_hdr_tid2len(opened.header.get(), id);
      contigs.add(name, length);
      const auto found = known.lengths.find(name);
      if (found != known.lengths.end() && found->second != length) {
        throw InputError(cat("the contig ", quote(name), " has ", count_of(length, "base"), " in ", file.name,
                             " and ", with_commas(found->second), " in ", known.file_name,
                             ". Give the reference that the reads were aligned to."));
      }
      shares_one = shares_one || found != known.lengths.end();
      std::uint64_t mapped = opened.is_cram() ? 1 : 0;
      std::uint64_t unmapped = 0;
      if (!opened.is_cram()) hts_idx_get_stat(opened.index.get(), id, &mapped, &unmapped);
      if (found == known.lengths.end() && mapped > 0) unknown.add([&] { return quote(name); });
      if (likeliest.empty() || known.lengths.contains("chr" + name) ||
          (name.starts_with("chr") && known.lengths.contains(name.substr(3)))) {
        likeliest = name;
      }
    }
    if (contigs.list.empty()) {
      throw InputError(cat(file.name, " names no contig, so its reads are not aligned."));
    }
    if (!shares_one) throw InputError(known.explain_missing(likeliest, file.name));
    unknown.report(file.name, "not called, since " + known.file_name + " does not have them", "contig",
                   // A CRAM index does not say which contigs have reads.
                   opened.is_cram() ? Severity::Info : Severity::Warning);
  }

  void choose_sample(const AlignmentFile& opened) {
    const auto samples = opened.samples();
    std::vector<std::string> names;
    names.reserve(samples.size());
    for (const auto& [name, groups] : samples) names.push_back(quote(name));
    if (samples.size() > 1) {
      if (!options.sample || !samples.contains(*options.sample)) {
        throw InputError(cat(file.name, " holds several samples (", join(names, ", ", 8),
                             "). Choose one of them with --reads.sample."));
      }
      read_groups = samples.at(*options.sample);
    }
    sample_name =
        options.sample.value_or(samples.empty() ? file.path.stem().native() : samples.begin()->first);
    if (samples.empty() && !options.sample) {
      warn(file.name, " names no sample, so it is called ", quote(sample_name),
           ". Name it with --reads.sample.");
    }
  }

  void look_at_lengths(const AlignmentFile& opened) {
    for (const Contig& contig : reference.contigs().list) {
      const Owned<hts_itr_t, hts_itr_destroy> iterator(query(opened, {contig.name, {0, contig.length}}));
      std::int64_t count = 0;
      std::int64_t bases = 0;
      for (; iterator && count < 200 && opened.next(iterator.get()); ++count) {
        bases += opened.record->core.l_qseq;
      }
      has_long_reads = bases > 600 * count;
      if (count > 0) return;
    }
  }

  static hts_itr_t* query(const AlignmentFile& opened, const Locus& locus) {
    const int id = sam_hdr_name2tid(opened.header.get(), locus.contig.c_str());
    return id < 0 ? nullptr
                  : sam_itr_queryi(opened.index.get(), id, std::max<Position>(locus.span.begin, 0),
                                   locus.span.end);
  }

  bool is_samples(const bam1_t& record) const {
    if (read_groups.empty()) return true;
    const std::uint8_t* tag = bam_aux_get(&record, "RG");
    const char* group = tag == nullptr ? nullptr : bam_aux2Z(tag);
    return group != nullptr && read_groups.contains(std::string_view(group));
  }

  std::unique_ptr<AlignmentFile> borrow() {
    const std::scoped_lock lock(mutex);
    if (idle.empty()) return std::make_unique<AlignmentFile>(file, reference);
    std::unique_ptr<AlignmentFile> opened = std::move(idle.back());
    idle.pop_back();
    return opened;
  }
};

Alignments::Alignments(const InputFile& file, const Reference& reference, const ReadOptions& options)
    : _impl(new Impl{file, reference, options, {file.name}}) {
  const AlignmentFile& opened = *_impl->idle.emplace_back(_impl->borrow());
  opened.check_index();
  _impl->compare_contigs(opened);
  _impl->choose_sample(opened);
  _impl->look_at_lengths(opened);
}

Alignments::~Alignments() = default;

const std::string& Alignments::sample_name() const {
  return _impl->sample_name;
}

const Contigs& Alignments::contigs() const {
  return _impl->contigs;
}

bool Alignments::has_long_reads() const {
  return _impl->has_long_reads;
}

std::vector<Read> Alignments::fetch(const Locus& locus, const IsCounted& is_counted, int min_mapping_quality,
                                    ReadCounts& counts) const {
  std::unique_ptr<AlignmentFile> opened = _impl->borrow();
  DepthCap reads(_impl->options.max_starts, is_counted, counts);
  const Owned<hts_itr_t, hts_itr_destroy> iterator(Impl::query(*opened, locus));
  while (iterator && opened->next(iterator.get())) {
    const bam1_t& record = *opened->record;
    const bam1_core_t& core = record.core;
    const std::int64_t weight = is_counted({core.pos, bam_endpos(&record)}) ? 1 : 0;
    if (!_impl->is_samples(record)) {
      if (weight > 0 && bam_aux_get(&record, "RG") == nullptr) {
        counts.without_group.add([&] { return quote(bam_get_qname(&record)); });
      }
      continue;
    }
    if (is_flagged(core) || bam_cigar2rlen(static_cast<int>(core.n_cigar), bam_get_cigar(&record)) == 0) {
      counts.flagged += weight;
    } else if (std::cmp_less(core.qual, min_mapping_quality)) {
      counts.poorly_mapped += weight;
    } else if (core.l_qseq == 0 || (bam_get_qual(&record)[0] == 0xFF && !_impl->options.default_quality)) {
      if (weight > 0) counts.without_qualities.add([&] { return quote(bam_get_qname(&record)); });
    } else if (bam_cigar2qlen(static_cast<int>(core.n_cigar), bam_get_cigar(&record)) != core.l_qseq) {
      throw InputError(cat(_impl->file.name, ": the CIGAR of ", quote(bam_get_qname(&record)),
                           " does not fit its bases."));
    } else {
      reads.add(read_of(record, _impl->options.default_quality.value_or(0)));
    }
  }
  const std::scoped_lock lock(_impl->mutex);
  _impl->idle.push_back(std::move(opened));
  return std::move(reads).finish();
}

}  // namespace zoo::variant

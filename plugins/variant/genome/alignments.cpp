#include "plugins/variant/genome/alignments.h"

#include <algorithm>
#include <mutex>
#include <span>
#include <utility>

#include "plugins/variant/genome/alignment_file.h"
#include "plugins/variant/genome/depth_cap.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/random.h"

namespace zoo::variant {
namespace {

/// How many records are looked through for a few usable ones.
constexpr int most_glanced_records = 20'000;

std::optional<Omission> omission_by_flags(const bam1_t& record) {
  const bam1_core_t& core = record.core;
  if ((core.flag & BAM_FUNMAP) != 0 ||
      bam_cigar2rlen(static_cast<int>(core.n_cigar), bam_get_cigar(&record)) == 0) {
    return Omission::Unmapped;
  }
  if ((core.flag & (BAM_FSECONDARY | BAM_FSUPPLEMENTARY)) != 0) return Omission::NotPrimary;
  if ((core.flag & BAM_FQCFAIL) != 0) return Omission::Failed;
  if ((core.flag & BAM_FDUP) != 0) return Omission::Duplicate;
  // A mate whose contig is "*" may be anywhere, which says nothing against this read.
  const bool has_placed_mate =
      (core.flag & (BAM_FPAIRED | BAM_FPROPER_PAIR | BAM_FMUNMAP)) == BAM_FPAIRED && core.mtid >= 0;
  return has_placed_mate && core.mtid != core.tid ? std::optional(Omission::DistantMate) : std::nullopt;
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
  const std::uint8_t* distance = bam_aux_get(&record, "NM");
  Read read{.name = bam_get_qname(&record),
            .bases = std::string(core.l_qseq, 'N'),
            .qualities = {bam_get_qual(&record), bam_get_qual(&record) + core.l_qseq},
            .mapping_quality = core.qual,
            .insert_size = static_cast<int>(std::min<hts_pos_t>(std::abs(core.isize), INT32_MAX)),
            .stated_edits = distance == nullptr ? -1 : static_cast<int>(bam_aux2i(distance)),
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

}  // namespace

struct Alignments::Impl {
  InputFile file;
  const Reference& reference;
  ReadOptions options;
  Contigs contigs;
  std::map<std::string, ContigFacts> facts;
  std::optional<std::string> sample_name;
  std::set<std::string> platforms;
  std::map<std::string, bool, std::less<>> is_samples_group;  // Empty if every read is the sample's.
  std::mutex mutex;
  std::vector<std::unique_ptr<AlignmentFile>> idle;

  void compare_contigs(const AlignmentFile& opened) {
    const Contigs& known = reference.contigs();
    const std::vector<std::string> checksums = opened.tags("SQ", "M5");
    std::string likeliest;  // A contig that shows why, if none is shared.
    bool shares_one = false;
    for (int id = 0; id < sam_hdr_nref(opened.header.get()); ++id) {
      const std::string name = sam_hdr_tid2name(opened.header.get(), id);
      const Position length = sam_hdr_tid2len(opened.header.get(), id);
      contigs.add(name, length);
      facts[name] = {opened.count_placed(name),
                     std::cmp_less(id, checksums.size()) ? fold(checksums[id]) : ""};
      const auto found = known.lengths.find(name);
      if (found != known.lengths.end() && found->second != length) {
        throw InputError(cat("the contig ", quote(name), " has ", count_of(length, "base"), " in ", file.name,
                             " and ", with_commas(found->second), " in ", known.file_name,
                             ". Give the reference that the reads were aligned to."));
      }
      shares_one = shares_one || found != known.lengths.end();
      if (likeliest.empty() || (!shares_one && known.twin_of(name))) likeliest = name;
    }
    if (contigs.list.empty()) {
      throw InputError(cat(file.name, " names no contig, so its reads are not aligned."));
    }
    if (!shares_one) throw InputError(known.explain_missing(likeliest, file.name));
  }

  void choose_sample(const AlignmentFile& opened) {
    const std::vector<std::string> samples = opened.tags("RG", "SM");
    std::set<std::string> names(samples.begin(), samples.end());
    names.erase("");
    std::vector<std::string> quoted(names.size());
    std::ranges::transform(names, quoted.begin(), quote);
    if (options.sample && !names.empty() && !names.contains(*options.sample)) {
      throw InputError(cat("reads.sample: ", file.name, " has no reads of ", quote(*options.sample),
                           ", only of ", join(quoted, ", ", 8),
                           ". To rename a sample, use bcftools reheader on the calls."));
    }
    if (names.size() > 1 && !options.sample) {
      throw InputError(cat(file.name, " holds several samples (", join(quoted, ", ", 8),
                           "). Choose one of them with --reads.sample."));
    }
    sample_name = options.sample || names.empty() ? options.sample : *names.begin();

    const std::vector<std::string> ids = opened.tags("RG", "ID");
    const std::vector<std::string> machines = opened.tags("RG", "PL");
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (names.size() > 1 && !samples[i].empty()) is_samples_group[ids[i]] = samples[i] == sample_name;
      if (names.size() <= 1 || samples[i] == sample_name) platforms.insert(machines[i]);
    }
  }

  std::optional<Omission> omission_of(const bam1_t& record, const ReadLimits& limits) const {
    if (!is_samples_group.empty()) {
      const std::uint8_t* tag = bam_aux_get(&record, "RG");
      const char* id = tag == nullptr ? nullptr : bam_aux2Z(tag);
      const auto group = is_samples_group.find(std::string_view(id == nullptr ? "" : id));
      if (group == is_samples_group.end()) return Omission::NoSample;
      if (!group->second) return Omission::OtherSample;
    }
    if (const std::optional<Omission> omission = omission_by_flags(record)) return omission;
    const bam1_core_t& core = record.core;
    if (std::cmp_less(core.qual, limits.min_mapping_quality)) return Omission::PoorlyMapped;
    if (core.l_qseq == 0 || (bam_get_qual(&record)[0] == 0xFF && !options.default_quality)) {
      return Omission::NoQualities;
    }
    const auto is_poor = [&](std::uint8_t quality) {
      return std::cmp_less(quality, limits.min_base_quality);
    };
    if (std::ranges::all_of(std::span(bam_get_qual(&record), core.l_qseq), is_poor)) {
      return Omission::PoorBases;
    }
    if (bam_cigar2qlen(static_cast<int>(core.n_cigar), bam_get_cigar(&record)) != core.l_qseq) {
      throw InputError(
          cat(file.name, ": the CIGAR of ", quote(bam_get_qname(&record)), " does not fit its bases."));
    }
    return std::nullopt;
  }

  /// Lends `work` a handle that no other thread has.
  void with_file(const std::function<void(const AlignmentFile&)>& work) {
    std::unique_lock lock(mutex);
    if (idle.empty()) idle.push_back(std::make_unique<AlignmentFile>(file, reference));
    std::unique_ptr<AlignmentFile> opened = std::move(idle.back());
    idle.pop_back();
    lock.unlock();
    work(*opened);
    lock.lock();
    idle.push_back(std::move(opened));
  }
};

Alignments::Alignments(const InputFile& file, const Reference& reference, const ReadOptions& options)
    : _impl(new Impl{file, reference, options, {file.name}}) {
  _impl->with_file([&](const AlignmentFile& opened) {
    opened.check_index();
    _impl->compare_contigs(opened);
    _impl->choose_sample(opened);
  });
}

Alignments::~Alignments() = default;

const std::optional<std::string>& Alignments::sample_name() const {
  return _impl->sample_name;
}

const std::set<std::string>& Alignments::platforms() const {
  return _impl->platforms;
}

const Contigs& Alignments::contigs() const {
  return _impl->contigs;
}

ContigFacts Alignments::facts(const std::string& contig) const {
  const auto found = _impl->facts.find(contig);
  return found == _impl->facts.end() ? ContigFacts() : found->second;
}

std::int64_t Alignments::count_unplaced() const {
  std::int64_t count = 0;
  _impl->with_file([&](const AlignmentFile& opened) { count = opened.count_unplaced(); });
  return count;
}

std::vector<Read> Alignments::glance(const Locus& locus, std::size_t count) const {
  std::vector<Read> reads;
  _impl->with_file([&](const AlignmentFile& opened) {
    const auto iterator = opened.query(locus);
    for (int seen = 0;
         iterator && seen < most_glanced_records && reads.size() < count && opened.next(iterator.get());
         ++seen) {
      const bam1_t& record = *opened.record;
      if (record.core.pos < locus.span.begin || _impl->omission_of(record, {.min_mapping_quality = 1})) {
        continue;
      }
      reads.push_back(read_of(record, _impl->options.default_quality.value_or(0)));
    }
  });
  return reads;
}

std::vector<Read> Alignments::fetch(const Locus& locus, const ReadLimits& limits, const IsCounted& is_counted,
                                    ReadCounts& counts) const {
  DepthCap reads(limits.max_depth, [&](const Read& read) {
    if (is_counted(read.span)) counts.take_back(Omission::BeyondDepth);
  });
  _impl->with_file([&](const AlignmentFile& opened) {
    for (const auto iterator = opened.query(locus); iterator && opened.next(iterator.get());) {
      const bam1_t& record = *opened.record;
      const std::optional<Omission> omission = _impl->omission_of(record, limits);
      if (is_counted({record.core.pos, bam_endpos(&record)})) ++(omission ? counts[*omission] : counts.used);
      if (!omission) reads.add(read_of(record, _impl->options.default_quality.value_or(0)));
    }
  });
  return std::move(reads).finish();
}

}  // namespace zoo::variant

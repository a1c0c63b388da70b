#include "plugins/variant/genome/alignments.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>
#include <span>
#include <utility>

#include "plugins/variant/genome/alignment_file.h"
#include "plugins/variant/genome/depth_cap.h"
#include "plugins/variant/genome/merged_records.h"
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
    if (letter == 'H' || letter == 'P') continue;
    const auto kind = static_cast<CigarStep::Kind>(letter == '=' || letter == 'X' ? 'M' : letter);
    add_step(steps, kind, bam_cigar_oplen(code));
  }
  return steps;
}

std::string bases_of(const bam1_t& record) {
  static const auto pairs = [] {
    std::array<std::array<char, 2>, 256> table{};
    for (std::size_t i = 0; i < table.size(); ++i) table[i] = {seq_nt16_str[i / 16], seq_nt16_str[i % 16]};
    return table;
  }();
  std::string bases(record.core.l_qseq + 1, 'N');
  char* next = bases.data();
  for (const std::uint8_t packed : std::span(bam_get_seq(&record), bases.size() / 2)) {
    std::memcpy(next, pairs[packed].data(), 2);
    next += 2;
  }
  bases.pop_back();
  return bases;
}

Read read_of(const bam1_t& record, int default_quality) {
  const bam1_core_t& core = record.core;
  const std::uint8_t* distance = bam_aux_get(&record, "NM");
  Read read{.name = bam_get_qname(&record),
            .bases = bases_of(record),
            .qualities = {bam_get_qual(&record), bam_get_qual(&record) + core.l_qseq},
            .mapping_quality = core.qual,
            .insert_size = static_cast<int>(std::min<hts_pos_t>(std::abs(core.isize), INT32_MAX)),
            .stated_edits = distance == nullptr ? -1 : static_cast<int>(bam_aux2i(distance)),
            .is_reverse = (core.flag & BAM_FREVERSE) != 0,
            .is_second = (core.flag & BAM_FREAD2) != 0};
  if (read.qualities[0] == 0xFF) std::ranges::fill(read.qualities, default_quality);
  read.lot = lot_of(read.name);
  read.align(core.pos, cigar_of(record));
  return read;
}

/// Whether each read group of a file is the sample's. Empty if all of its reads are.
using ReadGroups = std::map<std::string, bool, std::less<>>;

std::string joined_names(const std::vector<InputFile>& files) {
  std::vector<std::string> names(files.size());
  std::ranges::transform(files, names.begin(), &InputFile::name);
  return join(names, " + ");
}

}  // namespace

struct Alignments::Impl {
  std::vector<InputFile> files;
  const Reference& reference;
  ReadOptions options;
  Contigs contigs;
  std::map<std::string, ContigFacts> facts;
  std::optional<std::string> sample_name;
  std::set<std::string> platforms;
  std::vector<ReadGroups> groups;  // Of each file.
  std::mutex mutex;
  std::vector<std::vector<AlignmentFile>> idle;

  void compare_contigs(const AlignmentFile& file) {
    const Contigs& known = reference.contigs();
    const std::vector<std::string> checksums = file.tags("SQ", "M5");
    std::string likeliest;  // A contig that shows why, if none is shared.
    bool shares_one = false;
    for (int id = 0; id < sam_hdr_nref(file.header.get()); ++id) {
      const std::string name = sam_hdr_tid2name(file.header.get(), id);
      const Position length = sam_hdr_tid2len(file.header.get(), id);
      const auto found = known.lengths.find(name);
      if (found != known.lengths.end() && found->second != length) {
        throw InputError(cat("the contig ", quote(name), " has ", count_of(length, "base"), " in ", file.name,
                             " and ", with_commas(found->second), " in ", known.file_name,
                             ". Give the reference that the reads were aligned to."));
      }
      add_contig(file, {name, length}, std::cmp_less(id, checksums.size()) ? fold(checksums[id]) : "");
      shares_one = shares_one || found != known.lengths.end();
      if (likeliest.empty() || (!shares_one && known.twin_of(name))) likeliest = name;
    }
    if (likeliest.empty()) {
      throw InputError(cat(file.name, " names no contig, so its reads are not aligned."));
    }
    if (!shares_one) throw InputError(known.explain_missing(likeliest, file.name));
  }

  void add_contig(const AlignmentFile& file, const Contig& contig, const std::string& md5) {
    if (!contigs.lengths.contains(contig.name)) contigs.add(contig.name, contig.length);
    ContigFacts& known = facts[contig.name];
    known.reads += file.count_placed(contig.name);
    if (known.md5.empty()) known.md5 = md5;
    if (!md5.empty() && md5 != known.md5) {
      throw InputError(cat("the contig ", quote(contig.name), " has another checksum (M5) in ", file.name,
                           " than in the lanes before it. Align all lanes to one reference."));
    }
  }

  std::optional<std::string> sample_in(const AlignmentFile& file) const {
    const std::set<std::string> names = file.sample_names();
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
    return options.sample || names.empty() ? options.sample : *names.begin();
  }

  void choose_sample(const AlignmentFile& file) {
    const std::optional<std::string> name = sample_in(file);
    if (!name && files.size() > 1) {
      throw InputError(cat(file.name, " names no sample. If the files are lanes of one, name it with ",
                           "--reads.sample. To call each as a sample, give zoo predict --call.joint true."));
    }
    if (name && sample_name && name != sample_name) {
      throw InputError(cat(files[0].name, " has the reads of ", quote(*sample_name), " and ", file.name,
                           " those of ", quote(*name), ", so they are not lanes of one sample. To call them ",
                           "together, give zoo predict --call.joint true."));
    }
    sample_name = name;

    const bool has_others = file.sample_names().size() > 1;
    const std::vector<std::string> ids = file.tags("RG", "ID");
    const std::vector<std::string> samples = file.tags("RG", "SM");
    const std::vector<std::string> machines = file.tags("RG", "PL");
    ReadGroups& own = groups.emplace_back();
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (has_others && !samples[i].empty()) own[ids[i]] = samples[i] == sample_name;
      if (!has_others || samples[i] == sample_name) platforms.insert(machines[i]);
    }
  }

  std::optional<Omission> omission_of(const MergedRecords& records, const ReadLimits& limits) const {
    const bam1_t& record = records.record();
    if (const ReadGroups& own = groups[records.lane()]; !own.empty()) {
      const std::uint8_t* tag = bam_aux_get(&record, "RG");
      const char* id = tag == nullptr ? nullptr : bam_aux2Z(tag);
      const auto group = own.find(std::string_view(id == nullptr ? "" : id));
      if (group == own.end()) return Omission::NoSample;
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
      throw InputError(cat(files[records.lane()].name, ": the CIGAR of ", quote(bam_get_qname(&record)),
                           " does not fit its bases."));
    }
    return std::nullopt;
  }

  /// Lends `work` a handle on each file that no other thread has.
  void with_files(const std::function<void(std::span<const AlignmentFile>)>& work) {
    std::vector<AlignmentFile> opened;
    std::unique_lock lock(mutex);
    if (idle.empty()) {
      opened.reserve(files.size());
      for (const InputFile& file : files) opened.emplace_back(file, reference);
    } else {
      opened = std::move(idle.back());
      idle.pop_back();
    }
    lock.unlock();
    work(opened);
    lock.lock();
    idle.push_back(std::move(opened));
  }
};

Alignments::Alignments(const std::vector<InputFile>& files, const Reference& reference,
                       const ReadOptions& options)
    : _impl(new Impl{files, reference, options, {joined_names(files)}}) {
  _impl->with_files([&](std::span<const AlignmentFile> opened) {
    for (const AlignmentFile& file : opened) {
      file.check_index();
      _impl->compare_contigs(file);
      _impl->choose_sample(file);
    }
  });
}

Alignments::~Alignments() = default;

const std::vector<InputFile>& Alignments::files() const {
  return _impl->files;
}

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
  _impl->with_files([&](std::span<const AlignmentFile> opened) {
    for (const AlignmentFile& file : opened) count += file.count_unplaced();
  });
  return count;
}

std::vector<Read> Alignments::glance(const Locus& locus, std::size_t count) const {
  std::vector<Read> reads;
  _impl->with_files([&](std::span<const AlignmentFile> opened) {
    MergedRecords records(opened, locus);
    for (int seen = 0; seen < most_glanced_records && reads.size() < count && records.next(); ++seen) {
      const bam1_t& record = records.record();
      if (record.core.pos < locus.span.begin || _impl->omission_of(records, {.min_mapping_quality = 1})) {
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
  _impl->with_files([&](std::span<const AlignmentFile> opened) {
    for (MergedRecords records(opened, locus); records.next();) {
      const bam1_t& record = records.record();
      const std::optional<Omission> omission = _impl->omission_of(records, limits);
      if (is_counted({record.core.pos, bam_endpos(&record)})) ++(omission ? counts[*omission] : counts.used);
      if (!omission) reads.add(read_of(record, _impl->options.default_quality.value_or(0)));
    }
  });
  return std::move(reads).finish();
}

}  // namespace zoo::variant

#include "plugins/variant/phasing/haplotags.h"

#include <algorithm>
#include <cerrno>
#include <functional>
#include <span>
#include <system_error>
#include <utility>

#include "plugins/variant/genome/alignment_file.h"
#include "plugins/variant/sample.h"
#include "zoo/atomic_file.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/memory.h"
#include "zoo/parallel.h"

namespace zoo::variant {
namespace {

namespace fs = std::filesystem;

/// In the file's order: all of its records, or with regions those that overlap one.
void for_each_wanted_record(const AlignmentFile& reads, const Sample& sample,
                            const std::function<void(bam1_t&)>& visit) {
  bam1_t& record = *reads.record;
  if (sample.is_whole()) {
    while (reads.next(nullptr)) visit(record);
    return;
  }
  std::vector<Locus> windows = sample.windows();
  std::ranges::stable_sort(windows, {}, [&](const Locus& window) {
    return sam_hdr_name2tid(reads.header.get(), window.contig.c_str());
  });
  for (Locus last; const Locus& window : windows) {
    for (const auto iterator = reads.query(window); iterator && reads.next(iterator.get());) {
      const bool was_seen = last.contig == window.contig && record.core.pos < last.span.end;
      if (!was_seen && sample.first_wanted({window.contig, {record.core.pos, bam_endpos(&record)}})) {
        visit(record);
      }
    }
    last = window;
  }
}

/// Those of an earlier phasing would be taken for this one's.
void remove_phase_tags(bam1_t& record) {
  for (const char* name : {"HP", "PS", "PC"}) {
    if (std::uint8_t* tag = bam_aux_get(&record, name)) bam_aux_del(&record, tag);
  }
}

bool was_tagged_by_zoo(const fs::path& bam) {
  prepare_htslib();
  const Owned<htsFile, hts_close> file(hts_open(fs::absolute(bam).c_str(), "r"));
  const Owned<sam_hdr_t, sam_hdr_destroy> header(file ? sam_hdr_read(file.get()) : nullptr);
  return header && sam_hdr_line_index(header.get(), "PG", "zoo") >= 0;
}

}  // namespace

Haplotags::Haplotags(fs::path path, std::string place) : _path(std::move(path)), _place(std::move(place)) {
  if (fold(_path.extension().native()) != ".bam" || fs::is_other(_path)) {
    throw InputError(
        cat(_place, ": expected the name of a file that ends in .bam; found ", quote(_path.native()), '.'));
  }
  const AtomicFile trial(_path);  // It says now, not after the calling, if the folder is missing or locked.
}

void Haplotags::take_reads_of(std::shared_ptr<const Sample> sample) {
  if (_sample) return;
  if (sample->files().size() > 1) {
    throw InputError(_place + ": tags the reads of one file. Join the lanes first, with samtools merge.");
  }
  if (std::error_code ignored; fs::equivalent(_path, sample->files()[0].path, ignored)) {
    throw InputError(
        cat(_place, ": would replace the reads, ", sample->file_name(), ". Choose another name."));
  }
  if (fs::exists(_path) && fs::file_size(_path) > 0 && !was_tagged_by_zoo(_path)) {
    throw InputError(
        cat(_place, ": would replace ", _path.native(), ", which zoo did not write. Choose another name."));
  }
  _sample = std::move(sample);
}

void Haplotags::add(const std::string& contig, const Fragments& fragments) {
  std::vector<Tag> tags;
  for (const auto& [key, fragment] : fragments) {
    if (fragment.haplotype() == 0) continue;
    tags.push_back({key, static_cast<std::int32_t>(fragment.strongest().block + 1), fragment.haplotype()});
  }
  const auto count = static_cast<Position>(_tags.bytes() / sizeof(Tag));
  _ranges.try_emplace(contig, Interval{count, count}).first->second.end += std::ssize(tags);
  _tags.append(std::span(tags));
}

std::vector<Haplotags::Tag> Haplotags::tags_on(const std::string& contig) const {
  const auto range = _ranges.find(contig);
  if (range == _ranges.end() || range->second.length() == 0) return {};
  require_memory(range->second.length() * sizeof(Tag));
  std::vector<Tag> tags(range->second.length());
  _tags.read(range->second.begin, std::span(tags));
  std::ranges::sort(tags, {}, [](const Tag& tag) { return std::pair(tag.key, tag.phase_set); });
  return tags;
}

void Haplotags::copy_reads(const std::string& bam, const std::string& index, bool is_csi) const {
  const auto require = [&](bool is_done) {
    if (!is_done) throw std::system_error(errno, std::generic_category(), "cannot write " + _path.native());
  };
  const AlignmentFile reads(_sample->files()[0], _sample->reference());
  const Owned<sam_hdr_t, sam_hdr_destroy> header(sam_hdr_dup(reads.header.get()));
  Owned<htsFile, hts_close> out(hts_open(bam.c_str(), "wb"));
  require(out && header && sam_hdr_add_pg(header.get(), "zoo", nullptr) == 0);
  if (thread_count() > 1) hts_set_threads(out.get(), static_cast<int>(thread_count()));
  require(sam_hdr_write(out.get(), header.get()) == 0 &&
          sam_idx_init(out.get(), header.get(), is_csi ? csi_shift : 0, index.c_str()) == 0);

  std::vector<Tag> tags;
  std::int32_t contig = -1;
  std::int64_t written = 0;
  std::int64_t tagged = 0;
  for_each_wanted_record(reads, *_sample, [&](bam1_t& record) {
    if (record.core.tid != contig) {
      contig = record.core.tid;
      tags = std::vector<Tag>();
      if (contig >= 0) tags = tags_on(sam_hdr_tid2name(header.get(), contig));
    }
    remove_phase_tags(record);
    const std::uint64_t key = fragment_key(bam_get_qname(&record));
    const auto tag = std::ranges::lower_bound(tags, key, {}, &Tag::key);
    if (tag != tags.end() && tag->key == key &&
        (record.core.flag & (BAM_FUNMAP | BAM_FSECONDARY | BAM_FSUPPLEMENTARY)) == 0) {
      require(bam_aux_update_int(&record, "HP", tag->haplotype) == 0 &&
              bam_aux_update_int(&record, "PS", tag->phase_set) == 0);
      ++tagged;
    }
    require(sam_write1(out.get(), header.get(), &record) >= 0);
    ++written;
  });
  require(sam_idx_save(out.get()) == 0 && hts_close(out.release()) == 0);
  inform("Tagged ", with_commas(tagged), " of ", count_of(written, "read"), " in ", _path.native(), '.');
}

void Haplotags::write() const {
  if (!_sample) throw InputError(_place + ": there are no reads to tag.");
  const bool is_csi = needs_csi(_sample->reference().contigs().list);
  const char* ending = is_csi ? ".csi" : ".bai";
  const fs::path path = fs::absolute(_path);
  const std::string partial = path.parent_path() / cat('.', path.filename().native(), ".partial");
  try {
    copy_reads(partial, partial + ending, is_csi);
  } catch (...) {
    fs::remove(partial);
    fs::remove(partial + ending);
    throw;
  }
  if (fs::exists(path)) fs::permissions(partial, fs::status(path).permissions());
  for (const char* old : {".bai", ".csi"}) fs::remove(path.native() + old);
  fs::rename(partial, path);
  fs::rename(partial + ending, path.native() + ending);
  fs::last_write_time(path.native() + ending, fs::last_write_time(path));  // htslib warns of an older index.
}

}  // namespace zoo::variant

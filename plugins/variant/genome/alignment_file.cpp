#include "plugins/variant/genome/alignment_file.h"

#include <htslib/cram.h>
#include <htslib/kstring.h>

#include "zoo/error.h"
#include "zoo/memory.h"
#include "zoo/text.h"

namespace zoo::variant {
namespace {

/// A CRAM header may say where its reference was, and htslib would go there.
void forget_reference_locations(sam_hdr_t* header) {
  for (int id = 0; id < sam_hdr_nref(header); ++id) {
    const std::string contig = sam_hdr_tid2name(header, id);
    sam_hdr_remove_tag_id(header, "SQ", "SN", contig.c_str(), "UR");
  }
}

}  // namespace

AlignmentFile::AlignmentFile(const InputFile& file, const Reference& reference)
    : name(file.name), reference_name(reference.file().name) {
  if (!std::filesystem::is_regular_file(file.path)) {
    throw InputError(
        cat(name, " is not a file. Reads are looked up through an index, so a pipe cannot serve."));
  }
  note_indexed(file.path);
  const std::string path = std::filesystem::absolute(file.path);
  handle.reset(hts_open(path.c_str(), "r"));
  if (!handle || (hts_get_format(handle.get())->format != bam && !is_cram())) {
    throw InputError(
        cat(name, " is not a BAM or CRAM file. Align the reads, then use samtools sort and samtools index."));
  }
  if (is_cram()) forget_reference_locations(cram_fd_get_header(handle->fp.cram));
  const bool has_reference =
      !is_cram() || hts_set_fai_filename(handle.get(), reference.file().path.c_str()) == 0;
  header.reset(sam_hdr_read(handle.get()));
  if (!header || !has_reference || hts_check_EOF(handle.get()) <= 0) {
    throw InputError(
        cat(name, " is cut short or damaged. Copy it again, and try: samtools quickcheck ", name));
  }
  index.reset(sam_index_load3(handle.get(), path.c_str(), nullptr, HTS_IDX_SILENT_FAIL));
  if (!index) {
    throw InputError(
        cat(name, " has no usable index (.bai, .csi or .crai). Make one with: samtools index ", name));
  }
  require_memory(0);  // The index is held whole.
}

void AlignmentFile::check_index() const {
  // File times say little after a copy. But where a BAM index has the placed reads end, there must be no
  // more.
  bool is_stale = false;
  if (!is_cram()) {
    const Owned<hts_itr_t, hts_itr_destroy> unplaced(sam_itr_queryi(index.get(), HTS_IDX_NOCOOR, 0, 0));
    const int status = unplaced ? sam_itr_next(handle.get(), unplaced.get(), record.get()) : -1;
    const std::uint64_t offset = unplaced ? unplaced->curr_off >> 16U : 0;
    is_stale = status < -1 || (status >= 0 && record->core.tid >= 0) ||
               offset > std::filesystem::file_size(handle->fn) ||
               hts_idx_nseq(index.get()) > sam_hdr_nref(header.get());
  } else {
    std::error_code error;
    const auto indexed = std::filesystem::last_write_time(cat(handle->fn, ".crai"), error);
    is_stale = !error && indexed + std::chrono::hours(1) < std::filesystem::last_write_time(handle->fn);
  }
  if (is_stale) {
    throw InputError(
        cat("the index of ", name, " is stale: the file has changed since. Run: samtools index ", name));
  }
}

bool AlignmentFile::next(hts_itr_t* iterator) const {
  const int status = iterator == nullptr ? sam_read1(handle.get(), header.get(), record.get())
                                         : sam_itr_next(handle.get(), iterator, record.get());
  if (status >= -1) return status >= 0;
  throw InputError(is_cram() ? cat(name, " cannot be decoded with ", reference_name,
                                   ". It was written with another reference, or it or its index is damaged.")
                             : cat(name, " is damaged, or its index is stale. Try: samtools index ", name));
}

Owned<hts_itr_t, hts_itr_destroy> AlignmentFile::query(const Locus& locus) const {
  const int id = sam_hdr_name2tid(header.get(), locus.contig.c_str());
  return Owned<hts_itr_t, hts_itr_destroy>(
      id < 0 ? nullptr
             : sam_itr_queryi(index.get(), id, std::max<Position>(locus.span.begin, 0), locus.span.end));
}

std::int64_t AlignmentFile::count_placed(const std::string& contig) const {
  const int id = sam_hdr_name2tid(header.get(), contig.c_str());
  std::uint64_t mapped = 0;
  std::uint64_t unmapped = 0;
  if (!is_cram() && id < hts_idx_nseq(index.get()) &&
      hts_idx_get_stat(index.get(), id, &mapped, &unmapped) == 0) {
    return static_cast<std::int64_t>(mapped + unmapped);
  }
  const auto iterator = query({contig, {0, sam_hdr_tid2len(header.get(), id)}});
  return iterator && iterator->finished == 0 ? 1 : 0;
}

std::int64_t AlignmentFile::count_unplaced() const {
  if (!is_cram()) return static_cast<std::int64_t>(hts_idx_get_n_no_coor(index.get()));
  std::int64_t count = 0;
  const Owned<hts_itr_t, hts_itr_destroy> iterator(sam_itr_queryi(index.get(), HTS_IDX_NOCOOR, 0, 0));
  while (iterator && next(iterator.get())) count += record->core.tid < 0 ? 1 : 0;
  return count;
}

std::vector<std::string> AlignmentFile::tags(const char* type, const char* tag) const {
  std::vector<std::string> values(std::max(sam_hdr_count_lines(header.get(), type), 0));
  for (int line = 0; std::string& text : values) {
    kstring_t value = KS_INITIALIZE;
    if (sam_hdr_find_tag_pos(header.get(), type, line++, tag, &value) == 0) text = ks_c_str(&value);
    ks_free(&value);
  }
  return values;
}

std::set<std::string> AlignmentFile::sample_names() const {
  const std::vector<std::string> samples = tags("RG", "SM");
  std::set<std::string> names(samples.begin(), samples.end());
  names.erase("");
  return names;
}

}  // namespace zoo::variant

#include "plugins/variant/cohort/gvcf_file.h"

#include <htslib/kstring.h>
#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <span>
#include <string_view>
#include <system_error>
#include <utility>

#include "zoo/error.h"
#include "zoo/memory.h"
#include "zoo/text.h"

namespace zoo::variant {
namespace {

constexpr std::size_t most_gvcf_alleles = 64;
constexpr int most_gvcf_number = 1'000'000'000;  // So that the sum of two fits.

/// The fields of a record of one sample. An absent one is empty.
std::vector<int> format_values(const bcf_hdr_t& header, bcf1_t& record, const char* key) {
  std::int32_t* values = nullptr;
  int capacity = 0;
  const int count = bcf_get_format_int32(&header, &record, key, &values, &capacity);
  const Owned<std::int32_t, std::free> owner(values);
  const std::span all(values, std::max(count, 0));
  return {all.begin(), std::ranges::find_if(
                           all, [](std::int32_t value) { return value < 0 || value > most_gvcf_number; })};
}

/// False if it is not as zoo writes them.
bool add_record(const bcf_hdr_t& header, bcf1_t& record, const std::string& contig, Track& track) {
  const auto values = [&](const char* key) { return format_values(header, record, key); };
  const std::vector<int> genotype = values("GT");
  const std::vector<int> quality = values("GQ");
  std::vector<int> likelihoods = values("PL");
  const std::size_t ploidy = genotype.size();
  const std::size_t alleles = record.n_allele - 1;  // Without <*>.
  const std::vector<int> depth = values(alleles == 1 ? "MIN_DP" : "DP");
  if (ploidy < 1 || ploidy > 2 || alleles < 1 || alleles > most_gvcf_alleles || quality.empty() ||
      depth.empty() || likelihoods.size() != count_genotypes(alleles + 1, ploidy)) {
    return false;
  }
  if (alleles == 1) {
    track.blocks.push_back({.span = {record.pos, record.pos + record.rlen},
                            .genotype_quality = quality[0],
                            .min_depth = depth[0],
                            .likelihoods = {likelihoods[0], likelihoods[1], likelihoods.back()},
                            .ploidy = static_cast<int>(ploidy)});
    return true;
  }
  likelihoods.resize(count_genotypes(alleles, ploidy));
  SampleCall call{
      .site = {contig, record.pos, {record.d.allele, record.d.allele + alleles}, values("AD"), depth[0]},
      .genotype = std::vector<int>(ploidy),
      .is_known = std::ranges::none_of(genotype, [](int code) { return bcf_gt_is_missing(code); }),
      .quality = std::isnan(record.qual) ? 0 : record.qual,
      .genotype_quality = quality[0],
      .likelihoods = std::move(likelihoods)};
  if (call.is_known) {
    std::ranges::transform(genotype, call.genotype.begin(), [](int code) { return bcf_gt_allele(code); });
  }
  if (call.site.counts.size() <= alleles ||
      std::cmp_greater_equal(std::ranges::max(call.genotype), alleles)) {
    return false;
  }
  call.site.counts.resize(alleles);
  if (const std::vector<int> set = values("PS"); !set.empty()) call.phase_set = set[0];
  track.calls.push_back(std::move(call));
  return true;
}

}  // namespace

bool holds_calls(const InputFile& file) {
  prepare_htslib();
  if (!std::filesystem::is_regular_file(file.path)) return false;
  const Owned<htsFile, hts_close> handle(hts_open(std::filesystem::absolute(file.path).c_str(), "r"));
  return handle && hts_get_format(handle.get())->category == variant_data;
}

GvcfFile::GvcfFile(const InputFile& file, const Reference& reference)
    : _file{std::filesystem::absolute(file.path), file.name}, _reference(reference) {
  note_indexed(file.path);
  const Handle handle = open();
  _header.reset(bcf_hdr_read(handle.get()));
  if (!_header || hts_check_EOF(handle.get()) == 0) {
    throw InputError(cat(name(), " is cut short or damaged. Copy it again."));
  }
  check_header();
  if (hts_get_format(handle.get())->format == bcf) {
    _bcf_index.reset(bcf_index_load3(_file.path.c_str(), nullptr, HTS_IDX_SILENT_FAIL));
  } else if (hts_get_format(handle.get())->compression == bgzf) {
    _text_index.reset(tbx_index_load3(_file.path.c_str(), nullptr, HTS_IDX_SILENT_FAIL));
  }
  if (!_bcf_index && !_text_index) {
    throw InputError(cat(name(), " has no usable index. Compress it with bgzip, and run: bcftools index"));
  }
  require_memory(0);  // The index is held whole.
  check_index(*handle);
}

GvcfFile::Handle GvcfFile::open() const {
  Handle handle(hts_open(_file.path.c_str(), "r"));
  if (!handle) {
    throw InputError(cat(name(), " cannot be opened: ", std::generic_category().message(errno), '.'));
  }
  return handle;
}

void GvcfFile::check_header() const {
  const std::span lines(_header->hrec, _header->nhrec);
  const auto names_zoo = [](const bcf_hrec_t* line) {
    return line->key == std::string_view("source") && line->value != nullptr &&
           line->value == std::string_view("zoo");
  };
  if (bcf_hdr_nsamples(_header) != 1 || std::ranges::none_of(lines, names_zoo)) {
    throw InputError(cat(name(),
                         " is not a gVCF that zoo wrote for one sample. Give that sample's reads, or ",
                         "call them with -o NAME.g.vcf.gz."));
  }
  const Contigs& known = _reference.contigs();
  for (const bcf_idpair_t& contig : std::span(_header->id[BCF_DT_CTG], _header->n[BCF_DT_CTG])) {
    if (contig.key == nullptr) continue;
    const auto found = known.lengths.find(std::string_view(contig.key));
    if (found == known.lengths.end()) throw InputError(known.explain_missing(contig.key, name()));
    if (std::cmp_not_equal(contig.val->info[0], found->second)) {
      throw InputError(cat("the contig ", quote(contig.key), " has other lengths in ", name(), " and ",
                           known.file_name, ". Give the reference that it was called with."));
    }
  }
}

/// Where the index has the records end, there must be no more.
void GvcfFile::check_index(htsFile& handle) const {
  const Iterator rest = query(HTS_IDX_NOCOOR, {});
  const Owned<bcf1_t, bcf_destroy> record(bcf_init());
  if (rest && ((rest->curr_off >> 16U) > std::filesystem::file_size(_file.path) ||
               read_next(handle, *rest, *record) != -1)) {
    throw InputError(cat("the index of ", name(),
                         " is stale: the file has changed since. Run: bcftools index -f ",
                         _text_index ? "-t " : "", name()));
  }
}

GvcfFile::Iterator GvcfFile::query(int contig, Interval span) const {
  return Iterator(_text_index ? tbx_itr_queryi(_text_index, contig, span.begin, span.end)
                              : bcf_itr_queryi(_bcf_index.get(), contig, span.begin, span.end));
}

int GvcfFile::read_next(htsFile& handle, hts_itr_t& iterator, bcf1_t& record) const {
  if (!_text_index) return bcf_itr_next(&handle, &iterator, &record);
  const int length = tbx_itr_next(&handle, _text_index.get(), &iterator, &handle.line);
  if (length < 0) return length;
  return vcf_parse(&handle.line, _header.get(), &record) == 0 ? 0 : -2;
}

Track GvcfFile::read(const Locus& window) const {
  const std::scoped_lock lock(_mutex);
  const int contig = _text_index ? tbx_name2id(_text_index.get(), window.contig.c_str())
                                 : bcf_hdr_name2id(_header.get(), window.contig.c_str());
  const Iterator iterator = contig < 0 ? nullptr : query(contig, window.span);
  Track track;
  if (!iterator) return track;
  const Handle handle = open();
  const Bases bases = _reference.fetch(window);
  const Owned<bcf1_t, bcf_destroy> record(bcf_init());
  for (int status = 0; (status = read_next(*handle, *iterator, *record)) != -1;) {
    if (status < 0 || record->n_sample != 1 || record->n_allele < 1 ||
        bcf_unpack(record.get(), BCF_UN_STR) < 0) {
      throw InputError(cat(name(), " is damaged in ", window.text(), ", or its index is stale."));
    }
    const auto mistake = [&](const auto&... parts) {
      return InputError(cat(name(), ": the record at ", window.contig, ':', record->pos + 1, parts...));
    };
    if (record->d.allele[record->n_allele - 1] != std::string_view("<*>")) {
      throw mistake(
          " has no <*>, so this is a VCF without reference blocks. Call the sample with -o NAME.g.vcf.gz.");
    }
    for (Position position = record->pos; const char base : std::string_view(record->d.allele[0])) {
      if (bases.span().contains(position) && bases[position] != base) {
        throw mistake(" has other bases than ", _reference.file().name,
                      ". Give the reference that it was called with.");
      }
      ++position;
    }
    if (!add_record(*_header, *record, window.contig, track)) {
      throw mistake(" lacks some of the GT, GQ, depths and PL that zoo writes. Give the gVCF unchanged.");
    }
    if ((track.calls.size() + track.blocks.size()) % 16'384 == 0) require_memory(std::size_t{4} << 20U);
  }
  return track;
}

}  // namespace zoo::variant

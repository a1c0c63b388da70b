#include "plugins/variant/truth/truth.h"

#include <htslib/vcf.h>
#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "plugins/variant/genome/hts.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/memory.h"

namespace zoo::variant {
namespace {

constexpr Position truth_margin = 2000;

class VcfReader {
 public:
  VcfReader(const InputFile& file, const std::string& sample)
      : _name(file.name), _file(hts_open(std::filesystem::absolute(file.path).c_str(), "r")) {
    if (_file && hts_get_format(_file.get())->category == variant_data) {
      _header.reset(bcf_hdr_read(_file.get()));
    }
    if (!_header) throw InputError(cat(_name, " is not a VCF or BCF file."));
    if (hts_check_EOF(_file.get()) == 0) throw InputError(cat(_name, " is cut short. Copy it again."));
    const int samples = bcf_hdr_nsamples(_header);
    if (samples == 0) throw InputError(cat(_name, " has no sample column, so it has no genotypes."));
    if (samples > 1) _column = bcf_hdr_id2int(_header.get(), BCF_DT_SAMPLE, sample.c_str());
    if (_column < 0) {
      throw InputError(cat(_name, " has several samples, and none is named ", quote(sample),
                           ". Name one with --reads.sample."));
    }
  }

  bool next() {
    const int status = bcf_read(_file.get(), _header.get(), _record.get());
    ++_count;
    if (status < -1 || (status >= 0 && bcf_unpack(_record.get(), BCF_UN_ALL) < 0)) {
      throw InputError(
          cat(_name, ": record ", with_commas(_count), " cannot be read. Try: bcftools view ", _name));
    }
    return status >= 0;
  }

  std::string contig() const { return bcf_seqname_safe(_header.get(), _record.get()); }
  Position position() const { return _record->pos; }
  bool passes() const { return _record->d.n_flt == 0 || (_record->d.n_flt == 1 && _record->d.flt[0] == 0); }

  std::vector<std::string> alleles() const {
    std::vector<std::string> alleles(_record->d.allele, _record->d.allele + _record->n_allele);
    for (std::string& allele : alleles) {
      std::ranges::transform(allele, allele.begin(), [](unsigned char c) { return std::toupper(c); });
    }
    return alleles;
  }

  /// Two alleles, or none if it is missing or not diploid. A haploid call counts as homozygous.
  std::vector<int> genotype() const {
    std::int32_t* values = nullptr;
    int capacity = 0;
    const int count = bcf_get_genotypes(_header.get(), _record.get(), &values, &capacity);
    const Owned<std::int32_t, std::free> owner(values);
    std::vector<int> genotype;
    const int ploidy = std::max(count, 0) / bcf_hdr_nsamples(_header);
    for (const std::int32_t value : std::span(values + (_column * ploidy), ploidy)) {
      if (value == bcf_int32_vector_end) break;
      if (bcf_gt_is_missing(value) || bcf_gt_allele(value) >= _record->n_allele) return {};
      genotype.push_back(bcf_gt_allele(value));
    }
    if (genotype.size() == 1) genotype.push_back(genotype[0]);
    return genotype.size() == 2 ? genotype : std::vector<int>();
  }

 private:
  std::string _name;
  Owned<htsFile, hts_close> _file;
  Owned<bcf_hdr_t, bcf_hdr_destroy> _header;
  Owned<bcf1_t, bcf_destroy> _record{bcf_init()};
  int _column = 0;
  std::int64_t _count = 0;
};

}  // namespace

std::vector<Change> changes_of(Position position, std::span<const std::string> alleles,
                               std::span<const int> genotype) {
  std::vector<Change> changes;
  const auto add = [&](Change change) {
    const auto same = std::ranges::find_if(changes, [&](const Change& other) {
      return std::tie(other.span.begin, other.span.end, other.bases) ==
             std::tie(change.span.begin, change.span.end, change.bases);
    });
    if (same != changes.end()) {
      ++same->copies;
    } else if (change.span.begin < change.span.end || !change.bases.empty()) {
      changes.push_back(std::move(change));
    }
  };
  for (const int index : genotype) {
    const std::string& allele = alleles[index];
    if (!std::ranges::all_of(allele, is_plain_base)) continue;
    if (allele.size() != alleles[0].size()) add(Change::from_alleles(position, alleles[0], allele, 1));
    for (std::size_t i = 0; allele.size() == alleles[0].size() && i < allele.size(); ++i) {
      add(Change::from_alleles(position + static_cast<Position>(i), alleles[0].substr(i, 1),
                               allele.substr(i, 1), 1));
    }
  }
  return changes;
}

Truth::Truth(const InputFile& vcf, const InputFile& confident, const Reference& reference,
             const Regions* regions, const std::string& sample)
    : _confident(confident, reference.contigs()) {
  Tally foreign;
  Tally unusable;
  std::string foreign_name;
  std::int64_t known = 0;
  for (VcfReader reader(vcf, sample); reader.next();) {
    const std::string contig = reader.contig();
    const Position position = reader.position();
    const auto where = [&] { return cat("at ", contig, ':', position + 1); };
    if (!reference.contigs().lengths.contains(contig)) {
      if (foreign.count() == 0) foreign_name = contig;
      foreign.add(where);
      continue;
    }
    if (++known % 65536 == 0) require_memory((_changes[contig].size() + 65536) * sizeof(Change));
    if (regions != nullptr &&
        !regions->first_in(contig, Interval{position, position}.widened(truth_margin))) {
      continue;
    }
    const std::vector<std::string> alleles = reader.alleles();
    const std::vector<int> genotype = reader.genotype();
    if (genotype.empty() || !reader.passes() || alleles.empty()) {
      unusable.add(where);
      if (reader.passes() && !alleles.empty()) {
        _confident.remove(contig, {position, position + std::ssize(alleles[0])});
      }
      continue;
    }
    std::vector<Change>& changes = _changes[contig];
    // Another build shows at once, so a sample of the records is enough.
    if (changes.size() < 20 || changes.size() % 1000 == 0) {
      const std::string bases =
          reference.fetch({contig, {position, position + 1}}).slice({position, position + 1});
      if (bases != "N" && !alleles[0].starts_with(bases)) {
        throw InputError(cat(vcf.name, " has REF ", quote(alleles[0]), ' ', where(), ", where ",
                             reference.file().name, " has ", bases, ". Are they for the same build?"));
      }
    }
    for (Change& change : changes_of(position, alleles, genotype)) changes.push_back(std::move(change));
  }
  if (known == 0 && foreign.count() > 0) {
    throw InputError(reference.contigs().explain_missing(foreign_name, vcf.name));
  }
  foreign.report(vcf.name, "left out, on contigs that " + reference.file().name + " does not have", "record");
  unusable.report(vcf.name, "left out, as filtered or without a genotype of one or two alleles", "record");
  if (std::ranges::all_of(_changes, [](const auto& contig) { return contig.second.empty(); })) {
    warn(vcf.name, " has no variant in these regions, so every candidate counts as false.");
  }
  for (auto& [contig, changes] : _changes) std::ranges::stable_sort(changes, {}, &Change::anchor);
}

std::span<const Change> Truth::changes(const Locus& locus) const {
  const auto found = _changes.find(locus.contig);
  if (found == _changes.end()) return {};
  return {std::ranges::lower_bound(found->second, locus.span.begin, {}, &Change::anchor),
          std::ranges::lower_bound(found->second, locus.span.end, {}, &Change::anchor)};
}

}  // namespace zoo::variant

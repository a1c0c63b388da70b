#include "plugins/variant/calls/mistakes.h"

#include <cmath>
#include <utility>

#include "zoo/error.h"
#include "zoo/file_name.h"
#include "zoo/memory.h"
#include "zoo/text.h"

namespace zoo::variant {
namespace {

bool names_bcf(const std::filesystem::path& file) {
  return fold(file.extension().native()) == ".bcf";
}

std::filesystem::path named_as_vcf(const std::filesystem::path& file) {
  if (names_bcf(file) || fold(name_without_gz(file).extension().native()) == ".vcf") return file;
  throw InputError(
      cat("-o ", quote(file.native()), ": name the false and missed sites .vcf, .vcf.gz or .bcf."));
}

VcfHeader header_of_mistakes(const std::vector<Contig>& contigs) {
  return {contigs,
          {"TRUTH", "QUERY"},
          {R"(##INFO=<ID=FP,Number=0,Type=Flag,Description="Called, and not true with this genotype">)",
           R"(##INFO=<ID=FN,Number=0,Type=Flag,Description="True, and not called with this genotype">)"}};
}

const char* genotype_of_copies(int copies) {
  if (copies == 0) return "./.";
  return copies == 1 ? "0/1" : "1/1";
}

}  // namespace

MistakeList::MistakeList(const std::filesystem::path& file, const Contigs& contigs)
    : _path(named_as_vcf(file)),
      _contigs(contigs.list),
      _file(file),
      _vcf(_file.stream(), names_bcf(file), header_of_mistakes(_contigs)) {}

void MistakeList::add(const std::string& contig, const Change& change, bool is_called,
                      const Bases& reference) {
  if (contig != _contig) write_held();
  _contig = contig;
  // No allele may be empty, so it takes the base before it, or at the contig's start the one behind.
  Interval span = change.span;
  std::string bases = change.bases;
  if (span.length() == 0 || bases.empty()) {
    bases = span.begin > 0 ? reference[--span.begin] + bases : bases + reference[span.end++];
  }
  if (_held.size() % 4096 == 4095) require_memory(std::size_t{1} << 20U);
  Mistake& mistake = _held[{span.begin + 1, reference.slice(span), bases}];
  (is_called ? mistake.called_copies : mistake.true_copies) += change.copies;
  if (is_called) mistake.quality = change.quality;
}

void MistakeList::write_held() {
  for (const auto& [site, mistake] : std::exchange(_held, {})) {
    const auto& [position, reference, alternative] = site;
    std::vector<std::string> flags;
    if (mistake.called_copies > 0) flags.emplace_back("FP");
    if (mistake.true_copies > 0) flags.emplace_back("FN");
    const std::string quality = mistake.quality > 0 ? cat(std::round(10 * mistake.quality) / 10) : ".";
    _vcf.write(cat(_contig, '\t', position, "\t.\t", reference, '\t', alternative, '\t', quality, "\t.\t",
                   join(flags, ";"), "\tGT\t", genotype_of_copies(mistake.true_copies), '\t',
                   genotype_of_copies(mistake.called_copies)));
  }
}

void MistakeList::commit() {
  write_held();
  _vcf.finish();
  _file.commit();
  if (std::filesystem::is_regular_file(_path)) index_vcf(_path, _contigs);
}

}  // namespace zoo::variant

#include "plugins/variant/cohort/cohort_output.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "plugins/variant/cohort/gvcf_file.h"
#include "zoo/account.h"
#include "zoo/log.h"

namespace zoo::variant {
namespace {

std::string listed(std::span<const int> values, char separator = ',') {
  std::string text;
  for (const int value : values) (text += std::to_string(value)) += separator;
  return text.empty() ? "." : text.substr(0, text.size() - 1);
}

std::string column_of(const JointGenotype& genotype, int usual_ploidy, bool has_phase) {
  const bool has_record = genotype.ploidy > 0;
  const bool is_diploid = has_record ? genotype.ploidy == 2 : usual_ploidy == 2;
  std::string text = genotype.alleles.empty() && is_diploid
                         ? "./."
                         : listed(genotype.alleles, genotype.phase_set ? '|' : '/');
  text += has_record ? ':' + std::to_string(genotype.quality) + ':' + std::to_string(genotype.depth) : ":.:.";
  text += ':' + listed(genotype.counts) + ':' + listed(genotype.likelihoods);
  if (has_phase) text += genotype.phase_set ? ':' + std::to_string(*genotype.phase_set) : ":.";
  return text;
}

std::string frequencies_of(const JointSite& site) {
  std::vector<int> counts(site.alleles.size());
  for (const JointGenotype& genotype : site.genotypes) {
    for (const int allele : genotype.alleles) ++counts[allele];
  }
  const int total = std::reduce(counts.begin(), counts.end());
  const std::span<const int> alternatives = std::span(counts).subspan(1);
  std::vector<std::string> shares;
  shares.reserve(alternatives.size());
  for (const int count : alternatives) shares.push_back(cat(count / static_cast<double>(total)));
  return cat("AC=", listed(alternatives), ";AN=", total, ";AF=", join(shares, ","));
}

/// Nothing if a genotype that it takes is missing. A lone copy is the mother's, but for Y.
std::optional<bool> is_inherited(const JointSite& site, const Trio& trio, bool is_y) {
  const std::vector<int>& child = site.genotypes[trio.child].alleles;
  const std::vector<int>& father = site.genotypes[trio.father].alleles;
  const std::vector<int>& mother = site.genotypes[trio.mother].alleles;
  const auto has = [](const std::vector<int>& parent, int allele) {
    return std::ranges::count(parent, allele) > 0;
  };
  if (child.size() == 1) {
    const std::vector<int>& parent = is_y ? father : mother;
    return parent.empty() ? std::nullopt : std::optional(has(parent, child[0]));
  }
  if (child.empty() || father.empty() || mother.empty()) return std::nullopt;
  return (has(father, child[0]) && has(mother, child[1])) || (has(father, child[1]) && has(mother, child[0]));
}

}  // namespace

void CohortOutput::write(const std::any& result) {
  const Cohort& cohort = *_source.cohort;
  const auto& seen = std::any_cast<const MemberWindow&>(result);
  _used[seen.member].reads.merge(seen.counts);
  _used[seen.member].records += seen.records;
  _tracks.push_back(seen.track);
  if (_tracks.size() < cohort.members().size()) return;
  for_each_joint_site(
      _tracks, [&](Interval span) { return cohort.first_wanted(seen.window, span); },
      [&](const JointSite& site) { write_site(seen.window.contig, site); });
  _tracks.clear();
  ++_windows;
}

/// Nothing is written while there is nothing to say, so an early error leaves standard output empty.
VcfFile& CohortOutput::file() {
  if (_file) return *_file;
  VcfHeader header = _source.header;
  header.samples = _source.cohort->names();
  header.lines.insert(
      header.lines.end(),
      {R"(##INFO=<ID=AC,Number=A,Type=Integer,Description="Copies of each allele in the genotypes">)",
       R"(##INFO=<ID=AN,Number=1,Type=Integer,Description="Copies of all alleles in the genotypes">)",
       R"(##INFO=<ID=AF,Number=A,Type=Float,Description="AC over AN">)",
       R"(##INFO=<ID=MERR,Number=1,Type=Integer,Description="Trios with a Mendelian error">)"});
  return _file.emplace(_out, _is_bcf, header);
}

void CohortOutput::write_site(const std::string& contig, const JointSite& site) {
  const bool has_phase =
      std::ranges::any_of(site.genotypes, [](const JointGenotype& one) { return one.phase_set.has_value(); });
  const int errors = count_mendelian_errors(contig, site);
  std::string record = cat(contig, '\t', site.position + 1, "\t.\t", site.alleles[0], '\t',
                           join({site.alleles.begin() + 1, site.alleles.end()}, ","), '\t', site.quality,
                           "\tPASS\t", frequencies_of(site), errors > 0 ? cat(";MERR=", errors) : "",
                           "\tGT:GQ:DP:AD:PL", has_phase ? ":PS" : "");
  for (auto member = _source.cohort->members().begin(); const JointGenotype& genotype : site.genotypes) {
    record += '\t' + column_of(genotype, (member++)->caller->ploidy().at(contig, site.position), has_phase);
  }
  file().write(std::move(record));
  ++_sites;
}

int CohortOutput::count_mendelian_errors(const std::string& contig, const JointSite& site) {
  const bool is_y = is_y_chromosome(contig);
  int errors = 0;
  for (const Trio& trio : _source.cohort->trios()) {
    const std::optional<bool> fits = is_inherited(site, trio, is_y);
    if (!fits) continue;
    ++_inheritance[trio.child].sites;
    _inheritance[trio.child].errors += *fits ? 0 : 1;
    errors += *fits ? 0 : 1;
  }
  return errors;
}

void CohortOutput::report() {
  const Cohort& cohort = *_source.cohort;
  const std::vector<Cohort::Member>& members = cohort.members();
  for (const auto& [index, used] : _used) {
    const Cohort::Member& member = members[index];
    if (member.sample) {
      used.reads.report(member.sample->file_name(), cohort.is_whole() && _windows == cohort.windows().size());
      continue;
    }
    Account(member.gvcf->name(), "records").use(static_cast<double>(used.records));
    if (used.records == 0) {
      warn(member.gvcf->name(), " has no record in these regions, so its sample has no genotypes.");
    }
  }
  for (const auto& [child, father, mother] : cohort.trios()) {
    inform(members[child].name, ", child of ", members[father].name, " and ", members[mother].name, ": ",
           count_of(_inheritance[child].errors, "Mendelian error"), " at ",
           count_of(_inheritance[child].sites, "site"), '.');
  }
}

void CohortOutput::finish() {
  if (!_source.cohort) examples_of({}, false);  // Says what is missing.
  report();
  file().finish();
}

std::string CohortOutput::describe(std::int64_t /*items*/) const {
  return cat("genotypes of ", count_of(std::ssize(_source.cohort->members()), "sample"), " at ",
             count_of(_sites, "site"));
}

void CohortOutput::published(const std::filesystem::path& file) {
  index_vcf(file, _source.header.contigs);
}

}  // namespace zoo::variant

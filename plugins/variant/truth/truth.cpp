#include "plugins/variant/truth/truth.h"

#include "plugins/variant/genome/region_file.h"
#include "plugins/variant/truth/repeat_finder.h"
#include "zoo/account.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/memory.h"

namespace zoo::variant {
namespace {

constexpr Position truth_margin = 2000;
/// People differ from the reference every thousand bases or so.
constexpr Position most_bases_without_variant = 200'000;

}  // namespace

void check_ref(const Locus& start, const std::string& allele, const Reference& reference,
               const std::string& name) {
  const bool is_inside = start.span.begin < reference.contigs().lengths.at(start.contig);
  const char base = reference.fetch(start)[start.span.begin];
  if (is_inside && (base == 'N' || !is_plain_base(allele[0]) || allele[0] == base)) return;
  throw InputError(cat(name, " has REF ", quote(allele), " at ", start.contig, ':', start.span.end,
                       ", where ", reference.file().name, " has ", is_inside ? cat(base) : "ended",
                       ". Are they for the same build?"));
}

const char* vagueness_of(const std::vector<std::string>& alleles, const std::vector<int>& genotype) {
  if (genotype.empty()) return "no genotype of one or two alleles";
  const auto is_spelt = [&](int index) {
    return index == 0 || alleles[index] == "*" || !changes_of(0, alleles, {&index, 1}).empty();
  };
  return std::ranges::all_of(genotype, is_spelt) ? nullptr : "symbolic or unknown allele";
}

Truth::Truth(const InputFile& vcf, const InputFile& confident, const Reference& reference,
             const Regions* regions, const SampleChoice& choice)
    : _name(vcf.name),
      _confident_name(confident.name),
      _confident(read_regions(confident, reference.contigs())) {
  const Contigs& contigs = reference.contigs();
  const Account account(vcf.name, "records");
  Tally foreign;
  Tally vague;
  RepeatFinder repeats;
  std::string foreign_name;
  bool shares_contig = false;
  std::map<std::string, std::int64_t> taken;
  VcfReader reader(vcf, choice);
  _declared = reader.declared_contigs();
  while (reader.next()) {
    const std::string contig = reader.contig();
    const Interval start{reader.position(), reader.position() + 1};
    const auto where = [&] { return cat("at ", contig, ':', start.end); };
    const bool is_wanted = regions == nullptr || regions->contain(contig, start);
    if (!contigs.lengths.contains(contig)) {
      if (contig != foreign_name && contigs.twin_of(contig)) {
        throw InputError(contigs.explain_missing(contig, _name));
      }
      foreign_name = contig;
      account.leave_out("contig not in the reference");
      if (!is_wanted || !_confident.contain(contig, start) || !reader.passes()) continue;
      foreign.add(where);
      for (const Change& change : changes_of(start.begin, reader.alleles(), reader.genotype())) {
        ++(change.is_snp() ? _beyond_reference.snps : _beyond_reference.indels);
      }
      continue;
    }
    shares_contig = true;
    if (regions != nullptr && !regions->first_in(contig, start.widened(truth_margin))) {
      account.leave_out("outside the regions");
      continue;
    }
    const std::vector<std::string> alleles = reader.alleles();
    if (!reader.passes() || alleles.empty()) {
      account.leave_out("filtered");
      continue;
    }
    // Another build shows at once, so a sample of the records is enough.
    if (const std::int64_t count = taken[contig]++; count < 20 || count % 1000 == 0) {
      check_ref({contig, start}, alleles[0], reference, _name);
    }
    const std::vector<int> genotype = reader.genotype();
    if (const char* reason = vagueness_of(alleles, genotype)) {
      vague.add(where);
      account.leave_out(reason);
      _confident.remove(contig, {start.begin, start.begin + std::ssize(alleles[0])});
      continue;
    }
    // Those just outside may be another spelling of a call inside.
    for (const Change& change : changes_of(start.begin, alleles, genotype)) _changes.add(contig, change);
    if (is_wanted && _confident.contain(contig, start)) {
      account.use();
      repeats.add(contig, start.begin, alleles, genotype);
    } else {
      account.leave_out(is_wanted ? "not in a confident region" : "outside the regions");
    }
  }
  _changes.close_page();
  repeats.refuse_any(_name);
  if (!shares_contig && !foreign_name.empty()) throw InputError(contigs.explain_missing(foreign_name, _name));
  foreign.report(_name, "cannot be found, on contigs that " + contigs.file_name + " does not have", "record");
  vague.report(_name, "taken out of the confident regions, since they do not say which bases the sample has",
               "record");
}

void Truth::require_contig(const std::string& contig, Position bases) const {
  const bool is_undeclared = !_declared.empty() && !_declared.contains(contig);
  if (_changes.has_any_on(contig) || (!is_undeclared && bases <= most_bases_without_variant)) return;
  throw InputError(cat(_name, " has no variant in the ", count_of(bases, "base"), " of ", quote(contig),
                       " that ", _confident_name,
                       " calls confident, so every call there would count as false. Give the whole ",
                       "truth, or regions that it covers."));
}

}  // namespace zoo::variant

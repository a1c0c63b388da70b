#include "plugins/variant/calls/given_calls.h"

#include "plugins/variant/calls/scorer.h"
#include "plugins/variant/genome/region_file.h"
#include "plugins/variant/truth/repeat_finder.h"
#include "zoo/account.h"
#include "zoo/error.h"
#include "zoo/log.h"

namespace zoo::variant {
namespace {

constexpr Position compared_at_once = 65'536;

const Corpus& corpus_to_score(const Inputs& inputs) {
  if (inputs.size() > 1) throw InputError("--predictions: a VCF is scored against one truth set at a time.");
  std::vector<std::string> missing;
  for (const std::string name : {"reference", "truth", "confident"}) {
    if (inputs.empty() || !inputs[0].contains(name)) missing.push_back("--" + name);
  }
  if (!missing.empty()) throw InputError(cat("--predictions: a VCF is scored with ", join(missing), " too."));
  if (inputs[0].contains("examples")) {
    throw InputError("the input 'examples' has no effect with --predictions.");
  }
  if (inputs[0].contains("reads")) inform("The reads are not needed to score a VCF, and are not opened.");
  return inputs[0];
}

/// The changes that a caller's file claims for one sample.
class ClaimedChanges {
 public:
  ClaimedChanges(VcfReader& reader, const std::string& vcf_file, const Benchmark& benchmark)
      : _account(vcf_file, "records") {
    const Contigs& contigs = benchmark.reference->contigs();
    Tally foreign;
    Tally vague;
    RepeatFinder repeats;
    std::string unknown_contig;
    bool has_genotypes = false;
    std::map<std::string, std::int64_t> taken;
    while (reader.next()) {
      const Locus start{reader.contig(), {reader.position(), reader.position() + 1}};
      const auto where = [&] { return cat("at ", start.contig, ':', start.span.end); };
      const std::vector<std::string> alleles = reader.alleles();
      if (!contigs.lengths.contains(start.contig)) {
        if (start.contig != unknown_contig && contigs.twin_of(start.contig)) {
          throw InputError(contigs.explain_missing(start.contig, vcf_file));
        }
        unknown_contig = start.contig;
        foreign.add(where);
        _account.leave_out("contig not in the reference");
        continue;
      }
      if (alleles.empty()) throw InputError(cat(vcf_file, " has a record without REF, ", where(), '.'));
      if (const std::int64_t count = taken[start.contig]++; count < 20 || count % 1000 == 0) {
        check_ref(start, alleles[0], *benchmark.reference, vcf_file);
      }
      const std::vector<int> genotype = reader.genotype();
      has_genotypes = has_genotypes || !genotype.empty();
      if (!reader.passes()) {
        _account.leave_out("filtered");
        continue;
      }
      std::vector<Change> changes = changes_of(start.span.begin, alleles, genotype);
      for (Change& change : changes) change.quality = reader.quality();
      const char* vagueness = vagueness_of(alleles, genotype);
      if (vagueness != nullptr) vague.add(where);
      if (changes.empty()) {
        _account.leave_out(vagueness != nullptr ? vagueness : "not a variant");
      } else {
        repeats.add(start.contig, start.span.begin, alleles, genotype);
        add(start, changes, benchmark);
      }
    }
    store.close_page();
    repeats.refuse_any(vcf_file);
    if (taken.empty() && foreign.count() > 0) {
      throw InputError(contigs.explain_missing(unknown_contig, vcf_file));
    }
    if (!has_genotypes && vague.count() > 0) {
      throw InputError(vcf_file +
                       " has no diploid genotype (GT) in any record, and genotypes are what is scored.");
    }
    foreign.report(vcf_file, "not scored, on contigs that " + contigs.file_name + " does not have", "record");
    vague.report(vcf_file, "not counted as calls where they do not say which bases the sample has", "record");
  }

  ChangeStore store;
  std::size_t scored_records = 0;

 private:
  /// Those just outside may be another spelling of a true variant inside.
  void add(const Locus& start, const std::vector<Change>& changes, const Benchmark& benchmark) {
    for (const Change& change : changes) store.add(start.contig, change);
    if (!benchmark.is_wanted(start.contig, start.span.begin)) {
      _account.leave_out("outside the regions");
    } else if (!benchmark.truth->confident().contain(start.contig, start.span)) {
      _account.leave_out("not in a confident region");
    } else {
      _account.use();
      ++scored_records;
    }
  }

  Account _account;
};

}  // namespace

ScoredVcf score_vcf(const Settings& settings, const Inputs& inputs, const InputFile& file,
                    const std::filesystem::path& mistakes) {
  const Corpus& corpus = corpus_to_score(inputs);
  const Reference reference(corpus.at("reference"));
  const auto list = mistakes.empty() ? nullptr : std::make_unique<MistakeList>(mistakes, reference.contigs());
  const std::optional<Regions> regions =
      regions_of(corpus, reference.contigs(), settings.integer("regions.padding"));
  const std::vector<std::string>& columns = settings.list("truth.sample");
  VcfReader reader(file, {.reads_file = "the command", .columns = columns});
  const Truth truth(corpus.at("truth"), corpus.at("confident"), reference, regions ? &*regions : nullptr,
                    {file.name, reader.sample(), columns});
  const Benchmark benchmark{&reference, &truth, [&](const std::string& contig, Position position) {
                              return !regions || regions->contain(contig, {position, position + 1});
                            }};
  const ClaimedChanges claimed(reader, file.name, benchmark);

  const Regions scope = regions ? regions->shared_with(truth.confident()) : truth.confident();
  CallComparison comparison(list.get());
  comparison.begin(benchmark);
  bool has_scope = false;
  for (const auto& [contig, length] : reference.contigs().list) {
    if (scope.on(contig).empty()) continue;
    has_scope = true;
    if (claimed.store.has_any_on(contig)) {
      truth.require_contig(contig, scope.bases_on(contig));
    } else if (!truth.changes({contig, scope.on(contig).front().hull(scope.on(contig).back())}).empty()) {
      warn(file.name, " has no call on ", quote(contig), ", so all true variants there count as missed.");
    }
    for (Position begin = 0; begin < length; begin += compared_at_once) {
      const Locus window{contig, {begin, begin + compared_at_once}};
      if (!scope.first_in(contig, window.span.widened(CallComparison::margin))) continue;
      comparison.add(window, claimed.store.find(window));
    }
  }
  if (!has_scope) {
    throw InputError(cat(corpus.at("confident").name, " covers nothing of ",
                         regions ? "the regions" : reference.file().name, ", so there is nothing to score."));
  }
  comparison.finish();
  if (list) list->commit();
  return {claimed.scored_records, comparison.accuracies()};
}

}  // namespace zoo::variant

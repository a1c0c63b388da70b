#include "plugins/variant/cohort/cohort_predictor.h"

#include "plugins/variant/calls/output.h"
#include "plugins/variant/cohort/cohort_output.h"
#include "zoo/text.h"

namespace zoo::variant {
namespace {

struct MemberJob {
  std::shared_ptr<const Cohort> cohort;
  std::size_t member;
  Locus window;
};

/// Threads take different members of one window, so that each file is open only once or twice.
class CohortReader : public ItemReader {
 public:
  explicit CohortReader(std::shared_ptr<const Cohort> cohort) : _cohort(std::move(cohort)) {}

  std::optional<Item> next() override {
    const std::size_t members = _cohort->members().size();
    if (_next == members * _cohort->windows().size()) return std::nullopt;
    const MemberJob job{_cohort, _next % members, _cohort->windows()[_next / members]};
    ++_next;
    return Item{job, static_cast<double>(job.window.span.length()), 0, job.member + 1 < members};
  }

 private:
  std::shared_ptr<const Cohort> _cohort;
  std::size_t _next = 0;
};

// NOLINTNEXTLINE(misc-multiple-inheritance): the second base is an optional ability.
class CohortPredictor : public Predictor, public ProvenanceUser {
 public:
  CohortPredictor(const Classifier& classifier, const ReadKinds& kinds, Settings settings,
                  const std::string& output_name)
      : _classifier(classifier),
        _kinds(kinds),
        _settings(std::move(settings)),
        _output(output_name, _settings) {
    if (_output.is_gvcf) refuse("a gVCF holds one sample. Name a cohort's calls .vcf.gz or .bcf.");
    if (_settings.has("reads.sample")) refuse("takes every sample of the reads. Leave out reads.sample.");
    if (_settings.has("call.sites")) {
      refuse("finds its own sites. For call.sites, call each sample by itself.");
    }
    if (_settings.boolean("call.phase")) {
      refuse(
          "does not phase, but keeps the phase of gVCFs. Call each sample with call.phase to a .g.vcf.gz.");
    }
  }

  bool is_thread_safe() const override { return true; }
  bool mixes_readers() const override { return false; }
  void set_provenance(const Provenance& provenance) override { _output.provenance = provenance; }

  std::size_t plan_batches(std::size_t batch_size) override {
    _batch_size = batch_size;
    return 1;
  }

  std::unique_ptr<ResultWriter> recorder(records::Sink& /*sink*/) override {
    refuse("a cohort is written only as VCF or BCF. For a table, use bcftools query on that.");
  }

  std::unique_ptr<ResultWriter> writer(const Destination& destination) override {
    return std::make_unique<CohortOutput>(_source, destination.stream, destination.extension == ".bcf");
  }

  std::unique_ptr<Scorer> scorer(const Inputs& /*inputs*/) override {
    refuse("is for zoo predict. To score a sample of a cohort, give its VCF as --predictions.");
  }

  void explain(const Corpus& /*corpus*/, const Explanation& /*explanation*/) override {
    refuse("is for zoo predict. Explain one sample's reads.");
  }

  std::unique_ptr<ItemReader> open(const Corpus& corpus) override {
    if (_source.cohort) refuse("give --reference and --regions once, for all of the reads.");
    if (examples_of(corpus, false)) refuse("needs reads or gVCFs, not examples.");
    _source.cohort = std::make_shared<const Cohort>(corpus, _settings, _kinds);
    _output.contigs = _source.cohort->reference().contigs();
    _source.header = _output.header();
    return std::make_unique<CohortReader>(_source.cohort);
  }

  std::vector<std::any> predict(std::span<const Item> items) override {
    std::vector<std::any> results;
    results.reserve(items.size());
    for (const Item& item : items) {
      const auto& [cohort, member, window] = std::any_cast<const MemberJob&>(item.value);
      results.emplace_back(cohort->look_at(member, window, _classifier.judge(_batch_size)));
    }
    return results;
  }

  std::string locate(const Item& item) const override {
    const auto& [cohort, member, window] = std::any_cast<const MemberJob&>(item.value);
    return cat(window.text(), " of ", quote(cohort->members()[member].name));
  }

 private:
  [[noreturn]] void refuse(const char* reason) const {
    throw InputError(cat(_settings.locate("call.joint"), ": ", reason));
  }

  const Classifier& _classifier;
  const ReadKinds& _kinds;
  Settings _settings;
  CallSource _output;
  CohortSource _source;
  std::size_t _batch_size = 1;
};

}  // namespace

std::unique_ptr<Predictor> make_cohort_predictor(const Classifier& classifier, const ReadKinds& kinds,
                                                 const Settings& settings, const std::string& output_name) {
  return std::make_unique<CohortPredictor>(classifier, kinds, settings, output_name);
}

}  // namespace zoo::variant

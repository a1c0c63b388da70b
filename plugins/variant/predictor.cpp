#include "plugins/variant/predictor.h"

#include "plugins/variant/calls/output.h"
#include "plugins/variant/calls/scorer.h"
#include "plugins/variant/cohort/cohort_predictor.h"
#include "plugins/variant/cohort/pedigree.h"
#include "plugins/variant/deepvariant/shards.h"
#include "plugins/variant/explain.h"
#include "plugins/variant/phasing/phaser.h"
#include "zoo/text.h"

namespace zoo::variant {
namespace {

class WindowReader : public ItemReader {
 public:
  WindowReader(const std::shared_ptr<const Sample>& sample, const Settings& settings)
      : _job{sample, std::make_shared<Caller>(settings, *sample), {}, settings.boolean("call.phase")} {}

  std::optional<Item> next() override {
    if (_next == _job.sample->windows().size()) return std::nullopt;
    _job.window = _job.sample->windows()[_next++];
    return Item{_job, static_cast<double>(_job.window.span.length())};
  }

 private:
  WindowJob _job;
  std::size_t _next = 0;
};

/// Its items are a batch of records each.
class RecordReader : public ItemReader {
 public:
  RecordReader(const InputFile& file, const ImageFormat& format, std::size_t batch_size)
      : _reader(Shards(file), format), _batch_size(batch_size) {}

  std::optional<Item> next() override {
    std::vector<Record> records;
    while (records.size() < _batch_size) {
      std::optional<Record> record = _reader.next();
      if (!record) break;
      records.push_back(*std::move(record));
    }
    return records.empty() ? std::nullopt : std::optional(Item{std::move(records)});
  }

 private:
  ShardReader _reader;
  std::size_t _batch_size;
};

// NOLINTNEXTLINE(misc-multiple-inheritance): the second base is an optional ability.
class VariantPredictor : public Predictor, public ProvenanceUser {
 public:
  VariantPredictor(const Classifier& classifier, const ReadKinds& kinds, Settings settings,
                   const std::string* output_name)
      : _classifier(classifier),
        _kinds(kinds),
        _settings(std::move(settings)),
        _output(output_name != nullptr ? std::make_unique<CallSource>(*output_name, _settings) : nullptr) {}

  bool is_thread_safe() const override { return true; }
  bool mixes_readers() const override { return false; }

  void set_provenance(const Provenance& provenance) override {
    if (_output != nullptr) _output->provenance = provenance;
  }

  void complete(Schemas& schemas) const override { add_result_fields(_settings, schemas.results); }

  std::size_t plan_batches(std::size_t batch_size) override {
    _batch_size = batch_size;
    return 1;
  }

  std::unique_ptr<ResultWriter> recorder(records::Sink& sink) override {
    if (_output->is_gvcf) {
      throw InputError(_settings.locate("call.gvcf") + ": a gVCF is written only as VCF.");
    }
    return output_to({.sink = &sink});
  }

  std::unique_ptr<ResultWriter> writer(const Destination& destination) override {
    return output_to(
        {.out = &destination.stream, .is_gvcf = _output->is_gvcf, .is_bcf = destination.extension == ".bcf"});
  }

  std::unique_ptr<Scorer> scorer(const Inputs& inputs) override {
    refuse_phasing(_settings, "has no effect on scores.");
    const auto has_truth = [](const Corpus& corpus) { return corpus.contains("truth"); };
    return std::ranges::all_of(inputs, has_truth) ? make_call_scorer() : nullptr;
  }

  std::unique_ptr<ItemReader> open(const Corpus& corpus) override {
    if (const std::optional<InputFile> examples = examples_of(corpus, false)) {
      if (_output == nullptr) {  // Only a server's first look and the count of shards write nothing.
        throw InputError(
            cat(examples->name, " holds examples, which are called all at once, since one site's may lie ",
                "anywhere in them. Use zoo predict, without --shard; jobs may have files of their own."));
      }
      if (_settings.has("call.pedigree")) {
        throw InputError(_settings.locate("call.pedigree") + ": needs the reads, not examples.");
      }
      const auto reference =
          corpus.contains("reference") ? std::make_unique<Reference>(corpus.at("reference")) : nullptr;
      _output->begin_records(reference ? &reference->contigs() : nullptr);
      return std::make_unique<RecordReader>(*examples, _classifier.format(), _batch_size);
    }
    const std::shared_ptr<const Sample> sample = open_sample(corpus);
    if (_output != nullptr) _output->begin(sample);
    return std::make_unique<WindowReader>(sample, settings_for(*sample));
  }

  std::vector<std::any> predict(std::span<const Item> items) override {
    std::vector<std::any> results;
    for (const Item& item : items) {
      const auto* job = std::any_cast<WindowJob>(&item.value);
      results.push_back(job != nullptr ? std::any(call(*job))
                                       : std::any(score(std::any_cast<std::vector<Record>>(item.value))));
    }
    return results;
  }

  void explain(const Corpus& corpus, const Explanation& explanation) override {
    if (explanation.details != nullptr) {
      throw InputError("-o: a site is explained in a .png file, and on standard output.");
    }
    refuse_phasing(_settings, "has no effect on one site.");
    if (examples_of(corpus, false)) throw InputError("zoo explain needs the reads, not examples.");
    const auto classify = [&](std::string_view pileup) { return _classifier.classify({&pileup, 1}, 1)[0]; };
    const std::shared_ptr<const Sample> sample = open_sample(corpus);
    explain_site(*sample, settings_for(*sample), _classifier.format(), classify, explanation.report,
                 explanation.picture);
  }

  std::string locate(const Item& item) const override {
    const auto* job = std::any_cast<WindowJob>(&item.value);
    return job != nullptr ? job->window.text() : "an example";
  }

 private:
  std::unique_ptr<ResultWriter> output_to(const CallDestination& destination) const {
    return with_phasing(std::make_unique<VcfOutput>(*_output, destination, _settings), _settings);
  }

  std::shared_ptr<const Sample> open_sample(const Corpus& corpus) const {
    auto sample = std::make_shared<const Sample>(corpus, _settings);
    _kinds.check(*sample, _settings);
    return sample;
  }

  Settings settings_for(const Sample& sample) const {
    return Pedigree(_settings, {&sample.name(), 1}).settings_for(0);
  }

  WindowCalls call(const WindowJob& job) const {
    return job.run(_classifier.judge(_batch_size), _output != nullptr && _output->is_gvcf);
  }

  /// Records of DeepVariant's call_variants have their probabilities already.
  std::vector<Record> score(std::vector<Record> records) const {
    std::vector<std::string_view> pileups;
    for (const Record& record : records) {
      if (!record.probabilities) pileups.emplace_back(record.example.pileup);
    }
    const std::vector<CopyProbabilities> probabilities = _classifier.classify(pileups, _batch_size);
    for (auto next = probabilities.begin(); Record& record : records) {
      if (!record.probabilities) record.probabilities = *next++;
    }
    return records;
  }

  const Classifier& _classifier;
  const ReadKinds& _kinds;
  Settings _settings;
  std::unique_ptr<CallSource> _output;  // Null if the calls are only scored, counted or explained.
  std::size_t _batch_size = 1;
};

}  // namespace

std::unique_ptr<Predictor> make_predictor(const Classifier& classifier, const ReadKinds& kinds,
                                          const Settings& settings, const std::string* output_name) {
  if (settings.boolean("call.joint")) {
    return make_cohort_predictor(classifier, kinds, settings, output_name != nullptr ? *output_name : "");
  }
  return std::make_unique<VariantPredictor>(classifier, kinds, settings, output_name);
}

}  // namespace zoo::variant

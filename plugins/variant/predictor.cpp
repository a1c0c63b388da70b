#include "plugins/variant/predictor.h"

#include "plugins/variant/calls/output.h"
#include "plugins/variant/calls/scorer.h"
#include "plugins/variant/deepvariant/shards.h"
#include "plugins/variant/explain.h"

namespace zoo::variant {
namespace {

/// A stretch of a sample, to be read, drawn and called by whichever thread takes it.
struct WindowJob {
  std::shared_ptr<const Sample> sample;
  std::shared_ptr<const Caller> caller;
  Locus window;
};

class WindowReader : public ItemReader {
 public:
  WindowReader(const std::shared_ptr<const Sample>& sample, const Settings& settings)
      : _job{sample, std::make_shared<Caller>(settings, &sample->reference().contigs())},
        _windows(sample->windows()) {}

  std::optional<Item> next() override {
    if (_next == _windows.size()) return std::nullopt;
    _job.window = _windows[_next++];
    return Item{_job, static_cast<double>(_job.window.span.end - _job.window.span.begin)};
  }

 private:
  WindowJob _job;
  std::vector<Locus> _windows;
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

  bool skip() override {
    throw InputError(
        "--shard: one site's examples may lie anywhere in these files. Give each job its own files.");
  }

 private:
  ShardReader _reader;
  std::size_t _batch_size;
};

class VariantPredictor : public Predictor {
 public:
  VariantPredictor(const Classifier& classifier, const Settings& settings)
      : _classifier(classifier), _settings(settings) {}

  bool is_thread_safe() const override { return true; }
  bool mixes_readers() const override { return false; }

  std::size_t plan_batches(std::size_t batch_size) override {
    _batch_size = batch_size;
    return 1;
  }

  std::unique_ptr<ResultWriter> writer(const Destination& destination) override {
    auto output = std::make_unique<VcfOutput>(destination, _settings);
    _output = output.get();
    return output;
  }

  std::unique_ptr<Scorer> scorer(const Inputs& inputs) override {
    const auto has_truth = [](const Corpus& corpus) { return corpus.contains("truth"); };
    return std::ranges::all_of(inputs, has_truth) ? make_call_scorer() : nullptr;
  }

  std::unique_ptr<ItemReader> open(const Corpus& corpus) override {
    if (const std::optional<InputFile> examples = examples_of(corpus, false)) {
      const auto reference =
          corpus.contains("reference") ? std::make_unique<Reference>(corpus.at("reference")) : nullptr;
      if (_output != nullptr) _output->begin_records(reference ? &reference->contigs() : nullptr);
      return std::make_unique<RecordReader>(*examples, _classifier.format(), _batch_size);
    }
    const auto sample = std::make_shared<const Sample>(corpus, _settings);
    if (_output != nullptr) _output->begin(*sample);
    return std::make_unique<WindowReader>(sample, _settings);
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
    const auto classify = [&](std::string_view pileup) { return _classifier.classify({&pileup, 1}, 1)[0]; };
    explain_site(corpus, _settings, _classifier.format(), classify, explanation.report, explanation.picture);
  }

  std::string locate(const Item& item) const override {
    const auto* job = std::any_cast<WindowJob>(&item.value);
    return job != nullptr ? job->window.text() : "an example";
  }

 private:
  WindowCalls call(const WindowJob& job) const {
    const Sample& sample = *job.sample;
    const bool is_gvcf = _output != nullptr && _output->is_gvcf();
    WindowCalls result{job.sample, job.window.contig};
    std::vector<Read> reads = sample.fetch(job.window, result.counts);
    if (reads.empty() && !is_gvcf) return result;

    const Evidence evidence = sample.examine(job.window, std::move(reads));
    const std::vector<Example> examples = make_examples(sample, evidence, _classifier.format(), false);
    std::vector<std::string_view> pileups;
    pileups.reserve(examples.size());
    for (const Example& example : examples) pileups.emplace_back(example.pileup);
    const std::vector<CopyProbabilities> probabilities = _classifier.classify(pileups, _batch_size);

    std::vector<ScoredImage> images;
    for (std::size_t i = 0; i < examples.size(); ++i) {
      images.push_back({examples[i].asked, probabilities[i]});
      if (i + 1 < examples.size() && examples[i + 1].site.position == examples[i].site.position) continue;
      result.calls.push_back((*job.caller)(examples[i].site, std::exchange(images, {})));
    }
    if (!is_gvcf) return result;
    result.blocks = find_reference_blocks(
        evidence.counts, job.window.span, evidence.reference,
        [&](Position position) { return sample.is_wanted(job.window.contig, position); });
    result.reference = evidence.reference;
    return result;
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
  const Settings& _settings;
  std::size_t _batch_size = 1;
  VcfOutput* _output = nullptr;  // The host keeps it for as long as this predictor runs.
};

}  // namespace

std::unique_ptr<Predictor> make_predictor(const Classifier& classifier, const Settings& settings) {
  return std::make_unique<VariantPredictor>(classifier, settings);
}

}  // namespace zoo::variant

#include "plugins/nmt/dataset.h"

#include <ATen/ATen.h>

#include <algorithm>

#include "zoo/task.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

class PairDataset : public Dataset {
 public:
  explicit PairDataset(const Vocabularies& vocabularies)
      : _source(vocabularies.source), _target(vocabularies.target) {}

  void add(std::string name, RecordCache records) {
    const std::size_t end = size() + records.size();
    _corpora.push_back({std::move(name), size(), end, std::move(records)});
  }

  std::size_t size() const override { return _corpora.empty() ? 0 : _corpora.back().end; }

  std::size_t corpus(ExampleId example) const override {
    return std::ranges::upper_bound(_corpora, example, {}, &Part::end) - _corpora.begin();
  }

  double cost(ExampleId example) const override { return summary(example).cost; }

  double count(std::string_view unit, std::span<const ExampleId> examples) const override {
    if (unit != "tokens") return Dataset::count(unit, examples);
    double tokens = 0;
    for (const ExampleId example : examples) tokens += summary(example).tag;
    return tokens;
  }

  std::string locate(ExampleId example) const override {
    return cat(_corpora[corpus(example)].name, ':', read(example).line);
  }

  Batch batch(std::span<const ExampleId> examples,
              const std::optional<Augmentation>& augmentation) const override {
    Batch batch;
    std::vector<Token> source;
    std::vector<Token> target;
    std::vector<Token> target_input;
    std::vector<std::int64_t> source_lengths;
    std::vector<std::int64_t> target_lengths;
    for (const ExampleId example : examples) {
      const EncodedPair pair = read(example);
      if (!augmentation) {
        batch.texts["source"].push_back(pair.source_text.empty() ? _source.decode(pair.source)
                                                                 : pair.source_text);
        batch.texts["reference"].push_back(pair.target_text.empty() ? _target.decode(pair.target)
                                                                    : pair.target_text);
      }
      if (pair.target.empty()) continue;
      source.insert(source.end(), pair.source.begin(), pair.source.end());
      target.insert(target.end(), pair.target.begin(), pair.target.end());
      target_input.push_back(_target.end());
      target_input.insert(target_input.end(), pair.target.begin(), pair.target.end() - 1);
      source_lengths.push_back(std::ssize(pair.source));
      target_lengths.push_back(std::ssize(pair.target));
    }
    batch.tensors = {{"source", at::tensor(source)},
                     {"target", at::tensor(target)},
                     {"target_input", at::tensor(target_input)},
                     {"source_lengths", at::tensor(source_lengths)},
                     {"target_lengths", at::tensor(target_lengths)}};
    return batch;
  }

 private:
  struct Part {
    std::string name;
    std::size_t begin;
    std::size_t end;
    RecordCache records;
  };

  RecordCache::Summary summary(ExampleId example) const {
    const Part& part = _corpora[corpus(example)];
    return part.records.summary(example - part.begin);
  }

  EncodedPair read(ExampleId example) const {
    const Part& part = _corpora[corpus(example)];
    return EncodedPair::from_record(part.records.read(example - part.begin));
  }

  Vocabulary _source;
  Vocabulary _target;
  std::vector<Part> _corpora;
};

}  // namespace

std::unique_ptr<Dataset> load_pairs(const Inputs& inputs, const Vocabularies& vocabularies,
                                    const std::optional<LengthFilter>& filter,
                                    const std::filesystem::path& cache_dir) {
  auto dataset = std::make_unique<PairDataset>(vocabularies);
  for (const Corpus& corpus : inputs)
    dataset->add(corpus.at("source").name, encode_pairs(corpus, vocabularies, filter, cache_dir));
  return dataset;
}

}  // namespace zoo::nmt

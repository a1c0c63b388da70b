#include "plugins/nmt/dataset.h"

#include <ATen/ATen.h>

#include <array>

#include "plugins/nmt/glossary/annotation.h"
#include "plugins/nmt/padding.h"
#include "zoo/cached_dataset.h"
#include "zoo/packing.h"
#include "zoo/random.h"
#include "zoo/task.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

class PairDataset : public CachedDataset {
 public:
  PairDataset(std::vector<RecordCache> corpora, Inputs inputs, const Vocabularies& vocabularies,
              double term_share, std::int64_t most_padded)
      : CachedDataset(std::move(corpora)),
        _inputs(std::move(inputs)),
        _source(vocabularies.source),
        _target(vocabularies.target),
        _positions(vocabularies.positions),
        _term_share(term_share),
        _most_padded(most_padded) {}

  double count(std::string_view unit, std::span<const ExampleId> examples) const override {
    return unit == "tokens" ? sum_of_tags(examples) : Dataset::count(unit, examples);
  }

  std::uint64_t content(ExampleId example) const override {
    std::uint64_t hash = 0;
    for (const Token token : read(example).source) {
      hash = Random({hash, static_cast<std::uint64_t>(token)}).next();
    }
    return hash;
  }

  std::string locate(ExampleId example) const override {
    return cat(_inputs[corpus(example)].at("source").name, ':', read(example).line);
  }

  Batch batch(std::span<const ExampleId> examples,
              const std::optional<Augmentation>& augmentation) const override {
    Batch batch;
    PackedTokens sources;
    PackedTargets targets;
    for (const ExampleId example : examples) {
      EncodedPair pair = read(example);
      if (augmentation) {
        show_terms(pair, Random({augmentation->seed, augmentation->epoch, example}));
      } else {
        batch.texts["source"].push_back(pair.source_text.empty() ? _source.decode(pair.source)
                                                                 : pair.source_text);
        batch.texts["reference"].push_back(pair.target_text.empty() ? _target.decode(pair.target)
                                                                    : pair.target_text);
      }
      if (pair.target.empty()) continue;
      sources.add(pair.source);
      sources.end_sequence();
      targets.add(std::array{_target.start()}, pair.target);
    }
    sources.store("source", batch);
    targets.store(batch);
    return padded(std::move(batch), augmentation ? _most_padded : 0);
  }

 private:
  EncodedPair read(ExampleId example) const { return EncodedPair::from_record(record(example)); }

  void show_terms(EncodedPair& pair, Random random) const {
    if (pair.target.empty() || random.uniform() >= _term_share) return;
    for (const std::string& term : draw_terms(_target.decode(pair.target), random)) {
      annotate(pair.source, term, _source, _positions);
    }
  }

  Inputs _inputs;
  Vocabulary _source;
  Vocabulary _target;
  std::int64_t _positions;
  double _term_share;
  std::int64_t _most_padded;
};

}  // namespace

std::unique_ptr<Dataset> load_pairs(const Inputs& inputs, const CorpusSettings& settings,
                                    const Vocabularies& vocabularies,
                                    const std::optional<LengthFilter>& filter, double term_share,
                                    std::int64_t most_padded, const std::filesystem::path& cache_dir) {
  std::vector<RecordCache> corpora;
  for (const Corpus& corpus : inputs) {
    corpora.push_back(encode_pairs(corpus, settings, vocabularies, filter, cache_dir));
  }
  return std::make_unique<PairDataset>(std::move(corpora), inputs, vocabularies, term_share, most_padded);
}

}  // namespace zoo::nmt

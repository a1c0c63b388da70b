#include "plugins/nmt/task.h"

#include <algorithm>
#include <utility>

#include "plugins/nmt/dataset.h"
#include "plugins/nmt/glossary/settings.h"
#include "plugins/nmt/judge/estimator.h"
#include "plugins/nmt/judge/networks.h"
#include "plugins/nmt/judge/scorer.h"
#include "plugins/nmt/padding.h"
#include "plugins/nmt/predictor.h"
#include "plugins/nmt/references.h"
#include "plugins/nmt/settings.h"
#include "zoo/task.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

transformer::EncoderDecoderConfig network_config(const Settings& settings, const Vocabularies& vocabularies) {
  using transformer::Tying;
  Problems problems;
  check_settings(settings, problems);
  const auto model = read_settings<ModelSettings>(settings);
  if (model.tying == Tying::All && !vocabularies.is_joint) {
    problems.add(cat(settings.locate("model.tie"),
                     ": the source and the target have different vocabularies, so they ",
                     "cannot share embeddings. Give both the same one, or tie only the output."));
  }
  problems.raise();
  transformer::EncoderDecoderConfig config = model.network;
  if (model.learns_positions()) config.layer.max_distance = model.max_positions;
  config.source_vocabulary = vocabularies.source.size();
  config.target_vocabulary = vocabularies.target.size();
  config.tying = model.tying.value_or(vocabularies.is_joint ? Tying::All : Tying::Output);
  return config;
}

/// Throws an InputError unless an ensemble's model `number` reads and writes the tokens that the first does.
void require_same_tokens(const Vocabularies& first, const Vocabularies& other, std::size_t number) {
  if (!first.source.numbers_like(other.source) || !first.target.numbers_like(other.target) ||
      first.target.start() != other.target.start()) {
    throw InputError(cat("--ensemble: model ", number,
                         " has another vocabulary than the first. Train all on ",
                         "the same data, from the same parent, or with the same vocab.source."));
  }
  if (first.prefixer.cache_key() != other.prefixer.cache_key()) {
    throw InputError(cat("--ensemble: model ", number, " has another prefix or other languages than the ",
                         "first. To use the same for all, give decode.prefix or the languages."));
  }
}

class TranslationTask : public Task {
 public:
  TranslationTask(Settings settings, std::filesystem::path cache_dir, Vocabularies vocabularies,
                  Networks networks)
      : _settings(std::move(settings)),
        _cache_dir(std::move(cache_dir)),
        _vocabularies(std::move(vocabularies)),
        _networks(std::move(networks)),
        _estimator(_settings.has("decode.qe") ? std::make_shared<Estimator>(_settings) : nullptr),
        _translator(translator_with(_settings)),
        _smoothing(read_settings<ModelSettings>(_settings).label_smoothing) {}

  transformer::EncoderDecoder& network() override { return *_networks.members[0]; }

  TaskTraits traits() const override {
    TaskTraits traits{.outputs = {"token_loss"},
                      .texts = {"source", "reference", "hypothesis"},
                      .metrics = {"bleu", "chrf", "ter", "perplexity"},
                      .baseline = "copying the source",
                      .is_replayable = true};
    if (!_networks.is_ensemble()) traits.outputs.emplace_back("token_correct");
    return traits;
  }

  std::unique_ptr<Dataset> load(const Inputs& inputs, Purpose purpose) override {
    if (scores_given()) {
      throw InputError(_settings.locate("input.translation") +
                       ": is for zoo predict. To compare translations with the target, use --predictions.");
    }
    auto pairs = load_pairs(
        inputs, read_settings<CorpusSettings>(_settings), _vocabularies,
        purpose == Purpose::Training ? std::optional(read_settings<LengthFilter>(_settings)) : std::nullopt,
        read_settings<TermSettings>(_settings).term_share, most_padded_tokens(network().decoder().config()),
        _cache_dir);
    if (purpose == Purpose::Training) return pairs;
    return with_references(std::move(pairs), read_settings<ReferenceSettings>(_settings));
  }

  Forward forward(const Batch& batch) override {
    const ops::SequenceLoss loss = _networks.loss(batch, _smoothing);
    Forward result{.loss = {{.name = "translation", .sum = loss.sum, .per = "tokens"}},
                   .outputs = {{"token_loss", loss.token_loss}}};
    if (!_networks.is_ensemble()) result.outputs["token_correct"] = loss.token_correct;
    return result;
  }

  NamedTexts generate(const Batch& batch) override {
    const transformer::TemporaryPacking packed(network().decoder());
    NamedTexts texts = batch.texts;
    for (const Translation& translation : _translator.translate_lines(batch.texts.at("source"))) {
      texts["hypothesis"].push_back(translation.candidates[0].text);
    }
    return texts;
  }

  NamedTexts baseline_texts(const Batch& batch) const override {
    NamedTexts texts = batch.texts;
    texts["hypothesis"] = texts.at("source");
    return texts;
  }

  void freeze() override { transformer::pack_weights(network()); }

  std::unique_ptr<Predictor> predictor() override { return predictor_with({_settings}); }

  std::unique_ptr<Predictor> predictor_for(const CallOptions& call) override {
    refuse_corpus_settings(_settings);
    return predictor_with(call);
  }

  std::unique_ptr<Task> ensemble(const std::vector<Task*>& others) override {
    Vocabularies vocabularies = _vocabularies;
    Networks networks = _networks;
    for (const Task* task : others) {
      const auto& other = dynamic_cast<const TranslationTask&>(*task);
      networks.members.push_back(other._networks.members[0]);
      require_same_tokens(_vocabularies, other._vocabularies, networks.members.size());
      vocabularies.positions = std::min(vocabularies.positions, other._vocabularies.positions);
    }
    vocabularies.cache_key.push_back(cat("within ", vocabularies.positions));
    return std::make_unique<TranslationTask>(_settings, _cache_dir, std::move(vocabularies),
                                             std::move(networks));
  }

 private:
  std::unique_ptr<Predictor> predictor_with(const CallOptions& call) {
    if (scores_given()) return make_scorer(_networks, _vocabularies, _settings);
    if (call.has_own_settings) {
      Problems problems;
      check_settings(call.settings, problems);
      problems.raise();
    }
    if (_estimator) _estimator->model();  // So that a mistake shows before any work.
    return make_predictor(call.has_own_settings ? translator_with(call.settings) : _translator,
                          call.settings);
  }

  Translator translator_with(const Settings& settings) const {
    return {_networks.steps(), _vocabularies, settings, Judge(settings, _estimator)};
  }

  bool scores_given() const {
    return _settings.declares("input.translation") && _settings.has("input.translation");
  }

  Settings _settings;
  std::filesystem::path _cache_dir;
  Vocabularies _vocabularies;
  Networks _networks;
  std::shared_ptr<const Estimator> _estimator;  // Null without decode.qe.
  Translator _translator;
  double _smoothing;
};

}  // namespace

std::unique_ptr<Task> make_task(const Context& context, const Assets& assets) {
  Vocabularies vocabularies(assets, context.settings);
  const auto network =
      std::make_shared<transformer::EncoderDecoder>(network_config(context.settings, vocabularies));
  return std::make_unique<TranslationTask>(context.settings, context.cache_dir, std::move(vocabularies),
                                           Networks{{network}});
}

}  // namespace zoo::nmt

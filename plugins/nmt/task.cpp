#include "plugins/nmt/task.h"

#include "plugins/nmt/dataset.h"
#include "plugins/nmt/predictor.h"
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

class TranslationTask : public Task {
 public:
  TranslationTask(const Context& context, const Assets& assets)
      : _vocabularies(assets, context.settings),
        _network(network_config(context.settings, _vocabularies)),
        _translator(_network, _vocabularies, context.settings),
        _filter(read_settings<LengthFilter>(context.settings)),
        _cache_dir(context.cache_dir),
        _smoothing(read_settings<ModelSettings>(context.settings).label_smoothing),
        _writes_scores(read_settings<DecodeSettings>(context.settings).writes_scores) {}

  torch::nn::Module& network() override { return _network; }

  TaskTraits traits() const override {
    return {.outputs = {"token_loss", "token_correct"},
            .texts = {"source", "reference", "hypothesis"},
            .metrics = {"bleu", "chrf", "ter", "perplexity"},
            .baseline = "copying the source"};
  }

  std::unique_ptr<Dataset> load(const Inputs& inputs, Purpose purpose) override {
    return load_pairs(inputs, _vocabularies,
                      purpose == Purpose::Training ? std::optional(_filter) : std::nullopt, _cache_dir);
  }

  Forward forward(const Batch& batch) override {
    const NamedTensors& tensors = batch.tensors;
    ops::SequenceLoss loss{at::zeros({}), at::zeros({0}), at::zeros({0})};
    if (tensors.at("target").numel() > 0) {
      const transformer::Sequences memory =
          _network.encode({tensors.at("source"), ops::Ragged(batch.on_cpu.at("source_lengths"))});
      loss = _network.decoder().loss(
          {tensors.at("target_input"), ops::Ragged(batch.on_cpu.at("target_lengths"))}, tensors.at("target"),
          memory, _smoothing);
    }
    return {.loss = {{.name = "translation", .sum = loss.sum, .per = "tokens"}},
            .outputs = {{"token_loss", loss.token_loss}, {"token_correct", loss.token_correct}}};
  }

  NamedTexts generate(const Batch& batch) override {
    const transformer::TemporaryPacking packed(_network.decoder());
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

  void freeze() override { transformer::pack_weights(_network); }

  std::unique_ptr<Predictor> predictor() override { return make_predictor(_translator, _writes_scores); }

  std::unique_ptr<Predictor> predictor_for(const CallOptions& call) override {
    if (!call.has_own_settings) return predictor();
    Problems problems;
    check_settings(call.settings, problems);
    problems.raise();
    return make_predictor({_network, _vocabularies, call.settings},
                          read_settings<DecodeSettings>(call.settings).writes_scores);
  }

 private:
  Vocabularies _vocabularies;
  transformer::EncoderDecoder _network;
  Translator _translator;
  LengthFilter _filter;
  std::filesystem::path _cache_dir;
  double _smoothing;
  bool _writes_scores;
};

}  // namespace

std::unique_ptr<Task> make_task(const Context& context, const Assets& assets) {
  return std::make_unique<TranslationTask>(context, assets);
}

}  // namespace zoo::nmt

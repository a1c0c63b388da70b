#include "plugins/asr/task.h"

#include "models/speech/ctc.h"
#include "plugins/asr/corpus.h"
#include "plugins/asr/dataset.h"
#include "plugins/asr/predictor.h"
#include "plugins/asr/settings.h"
#include "zoo/log.h"

namespace zoo::asr {
namespace {

const std::string vocabulary_asset = "text.vocabulary";

const std::string& stored_vocabulary(const Assets& assets) {
  if (!assets.contains(vocabulary_asset)) {
    throw InputError(cat("the model has no ", vocabulary_asset, ", so it is damaged."));
  }
  return assets.at(vocabulary_asset);
}

/// The network, with a record of the longest utterance that it was trained on.
struct SpeechNetwork : speech::Recogniser {
  using Recogniser::Recogniser;

  at::Tensor longest_frames = register_buffer("longest_frames", at::zeros({}, at::kLong));
};

class SpeechTask : public Task {
 public:
  SpeechTask(const Context& context, const Assets& assets)
      : _settings(context.settings),
        _cache_dir(context.cache_dir),
        _cache_key{stored_vocabulary(assets)},
        _vocabulary(_cache_key[0]),
        _frontend(make_frontend(_settings)),
        _network(network_config(_settings, _vocabulary.size())),
        _transcriber(_network, _vocabulary, _settings) {}

  torch::nn::Module& network() override { return _network; }

  TaskTraits traits() const override {
    return {.outputs = {"token_loss", "token_correct"},
            .texts = {"reference", "hypothesis"},
            .metrics = {"wer", "insertions", "deletions", "substitutions", "cer", "sentence_accuracy",
                        "token_accuracy"},
            .baseline = "writing nothing"};
  }

  std::unique_ptr<Dataset> load(const Inputs& inputs, Purpose purpose) override {
    return load_utterances(inputs, purpose, _settings, _frontend, _vocabulary, _cache_key, _cache_dir);
  }

  Forward forward(const Batch& batch) override {
    const transformer::Sequences features = features_of(batch);
    if (_network.is_training()) _network.longest_frames.clamp_min_(features.spans.longest());
    const transformer::Sequences memory = _network.encoder()(features);
    const transformer::Sequences target{batch.tensors.at("target"),
                                        ops::Ragged(batch.on_cpu.at("target_lengths"))};
    const ops::SequenceLoss loss =
        _network.decoder().loss({batch.tensors.at("target_input"), target.spans}, target.rows, memory,
                                _settings.real("model.label_smoothing"));

    const double ctc_weight = _settings.real("model.ctc_weight");
    Forward result{.loss = {{"attention", loss.sum, "tokens", 1 - ctc_weight}},
                   .outputs = {{"token_loss", loss.token_loss}, {"token_correct", loss.token_correct}}};
    result.loss[0].couples_batch =
        _network.is_training() && _settings.text("model.network") == "las";  // By its batch norm.
    if (ctc_weight > 0) {
      result.loss.push_back(
          {"ctc", speech::ctc_loss(_network.ctc(memory), target, _vocabulary.end()), "tokens", ctc_weight});
    }
    return result;
  }

  NamedTexts generate(const Batch& batch) override {
    std::vector<std::string> texts = _transcriber(features_of(batch));
    for (std::size_t i = 0; i < texts.size(); ++i) {
      if (!batch.texts.at("silent")[i].empty()) texts[i].clear();
    }
    return {{"reference", batch.texts.at("reference")}, {"hypothesis", std::move(texts)}};
  }

  NamedTexts baseline_texts(const Batch& batch) const override {
    const std::vector<std::string>& references = batch.texts.at("reference");
    return {{"reference", references}, {"hypothesis", std::vector<std::string>(references.size())}};
  }

  std::unique_ptr<Predictor> predictor() override {
    const double longest = _network.longest_frames.item<double>() / frames_per_second;
    return make_predictor(
        _frontend, _transcriber,
        _settings.optional_real("decode.max_duration").value_or(std::max(1.25 * longest, 3.0)));
  }

 private:
  static transformer::Sequences features_of(const Batch& batch) {
    return {batch.tensors.at("features"), ops::Ragged(batch.on_cpu.at("frame_counts"))};
  }

  Settings _settings;
  std::filesystem::path _cache_dir;
  std::vector<std::string> _cache_key;
  Vocabulary _vocabulary;
  Frontend _frontend;
  SpeechNetwork _network;
  Transcriber _transcriber;
};

}  // namespace

Assets prepare_assets(const Settings& settings, const Inputs& train, const Assets* inherited) {
  if (inherited != nullptr) return *inherited;
  VocabularyLearner learner;
  for (const Corpus& corpus : train) {
    for (const Utterance& utterance : list_utterances(corpus.at("audio")).utterances) {
      learner.add(target_text(utterance.text.value_or(""), settings));
    }
  }
  try {
    const std::string& method = settings.text("vocab.method");
    // A size is only a bound, and characters need none.
    const auto size =
        method == "char" ? std::optional<std::int64_t>(100'000) : settings.optional_integer("vocab.size");
    return {{vocabulary_asset, learner.learn({method, size, /*has_byte_fallback=*/false})}};
  } catch (const InputError& error) {
    throw InputError(cat("the training transcripts: ", error.what(),
                         " Give a LibriSpeech or Kaldi folder, a NeMo manifest or a Common Voice table."));
  }
}

std::unique_ptr<Task> make_task(const Context& context, const Assets& assets) {
  Problems problems;
  check_settings(context.settings, problems);
  problems.raise();
  return std::make_unique<SpeechTask>(context, assets);
}

}  // namespace zoo::asr

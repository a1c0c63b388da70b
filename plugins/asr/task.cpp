#include "plugins/asr/task.h"

#include "models/speech/ctc.h"
#include "plugins/asr/dataset.h"
#include "plugins/asr/evaluation.h"
#include "plugins/asr/predictor.h"
#include "plugins/asr/settings.h"
#include "plugins/asr/voice/probe.h"
#include "plugins/asr/whisper/english.h"
#include "plugins/asr/whisper/whisper.h"
#include "zoo/log.h"

namespace zoo::asr {
namespace {

std::optional<WhisperConventions> conventions_of(const ModelSettings& model, const Assets& assets) {
  if (!model.is_whisper()) return std::nullopt;
  return WhisperConventions::from_asset(stored_asset(assets, WhisperConventions::asset_name));
}

Spelling spelling_of(const ModelSettings& model, const std::string& language_place,
                     const Vocabulary& vocabulary, const std::string& vocabulary_bytes,
                     const std::optional<WhisperConventions>& whisper) {
  std::vector<Token> prompt{whisper ? whisper->tokens.start : vocabulary.start()};
  if (whisper) {
    if (const auto token = whisper->language_token(model.language, language_place)) {
      prompt.insert(prompt.end(), {*token, whisper->tokens.transcribe});
    }
    prompt.push_back(whisper->tokens.no_timestamps);
  }
  const auto encode = [=](const std::string& transcript) {
    return vocabulary.encode(target_text(transcript, model.normalises_text, model.is_whisper()));
  };
  return {encode, prompt, vocabulary.end(), vocabulary_bytes};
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
        _model(read_settings<ModelSettings>(_settings)),

        _cache_dir(context.cache_dir),
        _whisper(conventions_of(_model, assets)),
        _vocabulary(stored_asset(assets, vocabulary_asset)),
        _spelling(spelling_of(_model, _settings.locate("data.language"), _vocabulary,
                              assets.at(vocabulary_asset), _whisper)),
        _frontend(std::make_shared<MelFrontend>(_model.frontend())),
        _network(_model.network_config(_vocabulary.size())),
        _learns_from_speech(assets.contains(speech_asset)) {
    // These two check the settings.
    transcriber(_settings, is_pretrained());
    with_voice_settings({.detection = detection_once_trained()}, _settings);
  }

  torch::nn::Module& network() override { return _network; }

  TaskTraits traits() const override {
    TaskTraits traits{.outputs = {"token_loss", "token_correct"},
                      .texts = {"reference", "hypothesis"},
                      .metrics = {"wer", "insertions", "deletions", "substitutions", "cer",
                                  "sentence_accuracy", "token_accuracy"},
                      .baseline = "writing nothing"};
    if (!_whisper) return traits;
    traits.texts.insert(traits.texts.end(), {"english_reference", "english_hypothesis"});
    if (_model.language == "en") traits.metrics.emplace_back("english_wer");
    return traits;
  }

  std::unique_ptr<Dataset> load(const Inputs& inputs, Purpose purpose) override {
    if (_whisper && purpose == Purpose::Training) {
      inform("The transcripts are taken to be in ", _model.language, " (data.language).");
    }
    _has_loaded_training = _has_loaded_training || purpose == Purpose::Training;
    std::unique_ptr<Dataset> dataset =
        load_utterances(inputs, purpose, _settings, _frontend, _spelling, _cache_dir);
    if (_has_loaded_training) require_loss(*dataset);
    return dataset;
  }

  Forward forward(const Batch& batch) override {
    if (batch.tensors.empty()) {
      return {.outputs = {{"token_loss", at::empty({0})}, {"token_correct", at::empty({0})}}};
    }
    const transformer::Sequences features = features_of(batch);
    if (_network.is_training()) _network.longest_frames.clamp_min_(features.spans.longest());
    set_padding(!_network.is_training() && is_as_pretrained());
    const transformer::Sequences memory = _network.encoder()(features);
    const transformer::Sequences target = targets_of(batch);
    const ops::SequenceLoss loss = _network.decoder().loss({batch.tensors.at("target_input"), target.spans},
                                                           target.rows, memory, _model.label_smoothing);

    const double ctc_weight = _model.ctc_weight;
    Forward result{.loss = {{"attention", loss.sum, "tokens", 1 - ctc_weight}},
                   .outputs = {{"token_loss", loss.token_loss}, {"token_correct", loss.token_correct}}};
    const bool has_batch_norm = _model.recogniser == speech::Config::Kind::ListenAttendSpell;
    result.loss[0].couples_batch = _network.is_training() && has_batch_norm;
    if (ctc_weight > 0) {
      result.loss.push_back(
          {"ctc", speech::ctc_loss(_network.ctc(memory), target, _vocabulary.end()), "tokens", ctc_weight});
    }
    return result;
  }

  NamedTexts generate(const Batch& batch) override {
    const transformer::TemporaryPacking packed(_network.decoder());
    set_padding(is_as_pretrained());
    return beside_references(batch, transcribe_batch(batch, listener_for(_settings)));
  }

  NamedTexts baseline_texts(const Batch& batch) const override {
    return beside_references(batch, std::vector<std::string>(batch.texts.at("reference").size()));
  }

  void freeze() override {
    set_padding(is_as_pretrained());
    transformer::pack_weights(_network);
  }

  std::unique_ptr<Predictor> predictor() override { return predictor_for({_settings}); }

  std::unique_ptr<Predictor> predictor_for(const CallOptions& call) override {
    if (call.has_own_settings) require_fitting(call.settings);
    return make_predictor(listener_for(call.settings), call);
  }

 private:
  /// Whether it is an imported Whisper, or starts from one.
  bool is_pretrained() const { return _whisper && !_whisper->is_fresh(); }

  /// Until its first step, a fine-tune is the model that it starts from, and is run just as that is.
  bool is_as_pretrained() const {
    return is_pretrained() && _network.longest_frames.item<std::int64_t>() == 0;
  }

  Detection detection_once_trained() const {
    return _learns_from_speech || is_pretrained() ? Detection::WhenLong : Detection::Never;
  }

  void set_padding(bool as_pretrained) {
    _network.encoder().pad_to_window(as_pretrained || _model.pads_to_window);
  }

  std::unique_ptr<Transcriber> transcriber(const Settings& settings, bool as_pretrained) const {
    if (!_whisper) return make_transcriber(_network, _vocabulary, settings);
    auto plain = make_whisper_transcriber(_network, _vocabulary, *_whisper, settings, as_pretrained);
    return as_pretrained || !is_pretrained() ? std::move(plain) : with_rechecks(std::move(plain));
  }

  Listener listener_for(const Settings& settings) const {
    const bool as_pretrained = is_as_pretrained();
    const auto decoding = read_settings<DecodeSettings>(settings);
    // Training here teaches no timestamps, and nothing longer than its own utterances.
    const double longest = _network.longest_frames.item<double>() / frames_per_second;
    const double usual = as_pretrained
                             ? whisper_seconds
                             : std::clamp(1.25 * longest, 3.0, _whisper ? whisper_seconds : HUGE_VAL);
    const Cutting cutting{.max_seconds = decoding.max_seconds.value_or(usual),
                          .fills_windows = as_pretrained,
                          .times_when_needed = as_pretrained && !decoding.has_timestamps.has_value(),
                          .marks_excerpts = is_pretrained() && !as_pretrained,
                          .detection = as_pretrained ? Detection::Always : detection_once_trained()};
    return {*_frontend, transcriber(settings, as_pretrained), with_voice_settings(cutting, settings),
            &_vocabulary};
  }

  NamedTexts beside_references(const Batch& batch, std::vector<std::string> hypotheses) const {
    NamedTexts texts{{"reference", batch.texts.at("reference")}, {"hypothesis", std::move(hypotheses)}};
    if (!_whisper) return texts;
    for (const std::string name : {"reference", "hypothesis"}) {
      for (const std::string& text : texts[name]) {
        texts["english_" + name].push_back(normalise_english(text, _whisper->spellings));
      }
    }
    return texts;
  }

  Settings _settings;
  ModelSettings _model;

  std::filesystem::path _cache_dir;
  std::optional<WhisperConventions> _whisper;
  Vocabulary _vocabulary;
  Spelling _spelling;
  std::shared_ptr<const Frontend> _frontend;
  SpeechNetwork _network;
  bool _learns_from_speech;
  bool _has_loaded_training = false;
};

}  // namespace

std::unique_ptr<Task> make_task(const Context& context, const Assets& assets) {
  return std::make_unique<SpeechTask>(context, assets);
}

}  // namespace zoo::asr

#include <nlohmann/json.hpp>

#include <algorithm>
#include <functional>
#include <mutex>
#include <numeric>
#include <utility>

#include "models/ops/dropout.h"
#include "models/speech/ctc.h"
#include "plugins/asr/assets.h"
#include "plugins/asr/corpus.h"
#include "plugins/asr/dataset.h"
#include "plugins/asr/evaluation.h"
#include "plugins/asr/predictor.h"
#include "plugins/asr/wav2vec2/backbone.h"
#include "plugins/asr/wav2vec2/reading.h"
#include "plugins/asr/wav2vec2/wav2vec2.h"
#include "zoo/backbone.h"
#include "zoo/device.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

/// About the longest utterances of LibriSpeech and Common Voice, on which such models are trained.
constexpr double usual_excerpt_seconds = 30;

/// Far below any other, yet finite in half precision.
constexpr double dropped_logit = -1e4;

/// For a model that starts from nothing: the convolutions of the base model, but no wider than its layers.
std::string fresh_config(const ModelSettings& model) {
  const std::int64_t width = model.network.layer.width;
  return nlohmann::json{{"conv_dim", std::vector(7, std::min<std::int64_t>(width, 512))},
                        {"num_conv_pos_embedding_groups", std::gcd(width, std::int64_t{16})}}
      .dump();
}

/// The stored config, with the sizes, dropout and masks of the settings.
std::string config_under(const ModelSettings& model, const std::string& stored, double frame_seconds) {
  const transformer::LayerConfig& layer = model.network.layer;
  const Augmenter::Options& masks = model.augmentation;
  nlohmann::json config = nlohmann::json::parse(stored);
  config.update({{"num_hidden_layers", model.network.encoder_layers},
                 {"hidden_size", layer.width},
                 {"num_attention_heads", layer.heads},
                 {"intermediate_size", layer.feed_forward},
                 {"apply_spec_augment", true},
                 {"mask_time_prob", std::min(masks.time_masks * masks.time_width * frame_seconds, 1.0)},
                 {"mask_time_length", static_cast<std::int64_t>(masks.time_width)}});
  for (const char* key : {"feat_proj_dropout", "hidden_dropout", "attention_dropout", "activation_dropout"}) {
    config[key] = layer.dropout;
  }
  return config.dump();
}

/// A layer for each block of the alphabet. New letters start from zero.
class LetterHead : public transformer::Layer {
 public:
  LetterHead(std::int64_t width, const Alphabet& alphabet, double dropout)
      : _dropped(at::tensor(alphabet.dropped())), _dropout(dropout) {
    _blocks.reserve(alphabet.block_sizes().size());
    for (const std::int64_t size : alphabet.block_sizes()) {
      _blocks.push_back(add<transformer::Linear>(cat("letters", _blocks.size()), width, size, /*gain=*/0));
    }
  }

  /// Log-probabilities [frames, letters].
  at::Tensor operator()(const at::Tensor& states) const {
    const at::Tensor x = ops::dropout(states, in_training(_dropout));
    std::vector<at::Tensor> parts;
    parts.reserve(_blocks.size());
    for (const auto& block : _blocks) parts.push_back((*block)(x));
    at::Tensor logits = at::cat(parts, 1);
    if (_dropped.numel() > 0) logits = logits.index_fill(1, to_device(_dropped, x.device()), dropped_logit);
    return logits.log_softmax(1, at::kFloat);
  }

 private:
  std::vector<std::shared_ptr<transformer::Linear>> _blocks;
  at::Tensor _dropped;
  double _dropout;
};

struct CtcNetwork : transformer::Layer {
  CtcNetwork(const std::shared_ptr<Backbone>& backbone, const Alphabet& alphabet, double dropout)
      : encoder(register_module("encoder", backbone)),
        head(add<LetterHead>("head", encoder->width(), alphabet, dropout)) {}

  transformer::Sequences operator()(const transformer::Sequences& samples) const {
    const PackedSequences states = encoder->encode({{samples.rows, samples.spans.lengths()}}).states;
    return {(*head)(states.values), ops::Ragged(states.lengths)};
  }

  std::shared_ptr<Backbone> encoder;
  std::shared_ptr<LetterHead> head;
};

class Wav2Vec2Task : public Task {
 public:
  Wav2Vec2Task(const Context& context, const ModelSettings& model, const Assets& assets)
      : _settings(context.settings),
        _cache_dir(context.cache_dir),
        _alphabet(Alphabet::from_asset(stored_asset(assets, Alphabet::asset_name))),
        _spelling{[this](const std::string& transcript) { return _alphabet.encode(transcript); },
                  {_alphabet.blank()},
                  _alphabet.blank(),
                  assets.at(Alphabet::asset_name) + stored_asset(assets, backbone_asset)},
        _frontend(std::make_shared<WaveFrontend>(
            read_wav2vec2_config(assets.at(backbone_asset)).features.framing())),
        _network(context.components->backbone("wav2vec2")
                     .create(config_under(model, assets.at(backbone_asset), _frontend->output_seconds())),
                 _alphabet, model.network.layer.dropout) {}

  torch::nn::Module& network() override { return _network; }

  TaskTraits traits() const override {
    return {.texts = {"reference", "hypothesis"},
            .metrics = {"wer", "insertions", "deletions", "substitutions", "cer", "sentence_accuracy"},
            .baseline = "writing nothing",
            .replaceable = {"head."},
            .predicts = has_head()};
  }

  std::unique_ptr<Dataset> load(const Inputs& inputs, Purpose purpose) override {
    require_head();
    std::unique_ptr<Dataset> dataset =
        load_utterances(inputs, purpose, _settings, _frontend, _spelling, _cache_dir);
    _has_loaded_training = _has_loaded_training || purpose == Purpose::Training;
    if (_has_loaded_training) require_loss(*dataset);
    return dataset;
  }

  Forward forward(const Batch& batch) override {
    if (batch.tensors.empty()) return {};
    const transformer::Sequences frames = _network(features_of(batch));
    if (!_network.is_training()) {
      const std::scoped_lock lock(_latest_mutex);
      _latest = {batch.on_cpu.at("frame_counts"), {frames.rows, ops::Ragged(frames.spans.lengths())}};
    }
    return {.loss = {{"ctc", speech::ctc_loss(frames, targets_of(batch), _alphabet.blank()), "tokens"}}};
  }

  NamedTexts generate(const Batch& batch) override {
    const Evaluated latest = [&] {
      const std::scoped_lock lock(_latest_mutex);
      return std::exchange(_latest, {});
    }();
    std::vector<Recognition> heard;
    if (!batch.tensors.empty() && latest.batch.is_same(batch.on_cpu.at("frame_counts"))) {
      const std::unique_ptr<CtcTranscriber> reader = transcriber(_settings);
      heard = reader->read(latest.frames, reader->options_for({}));
    }
    return {{"reference", batch.texts.at("reference")},
            {"hypothesis", transcribe_batch(batch, listener_for(_settings), heard)}};
  }

  NamedTexts baseline_texts(const Batch& batch) const override {
    const std::vector<std::string>& references = batch.texts.at("reference");
    return {{"reference", references}, {"hypothesis", std::vector<std::string>(references.size())}};
  }

  void freeze() override { _network.encoder->freeze(); }

  std::unique_ptr<Predictor> predictor() override { return predictor_for({_settings}); }

  std::unique_ptr<Predictor> predictor_for(const CallOptions& call) override {
    require_head();
    if (call.has_own_settings) require_fitting(call.settings);
    return make_predictor(listener_for(call.settings), call);
  }

 private:
  /// Evaluation asks for a batch's loss and then for its texts, and one pass of the network serves both.
  struct Evaluated {
    at::Tensor batch;  // One of its tensors, to know it by.
    transformer::Sequences frames;
  };

  bool has_head() const { return !_alphabet.block_sizes().empty(); }

  void require_head() const {
    if (has_head()) return;
    throw InputError(
        "this wav2vec2 was only pretrained, and has no letters to write. Fine-tune it first: zoo train "
        "asr.wav2vec2_base --trainer.init_from MODEL --data.train CORPUS -o RUN");
  }

  std::unique_ptr<CtcTranscriber> transcriber(const Settings& settings) const {
    return std::make_unique<CtcTranscriber>(std::cref(_network), _frontend->output_seconds(), _alphabet,
                                            settings);
  }

  Listener listener_for(const Settings& settings) const {
    const double max_seconds =
        read_settings<DecodeSettings>(settings).max_seconds.value_or(usual_excerpt_seconds);
    return {*_frontend, transcriber(settings), with_voice_settings({.max_seconds = max_seconds}, settings)};
  }

  Settings _settings;
  std::filesystem::path _cache_dir;
  Alphabet _alphabet;
  Spelling _spelling;
  std::shared_ptr<const WaveFrontend> _frontend;
  CtcNetwork _network;
  bool _has_loaded_training = false;
  std::mutex _latest_mutex;
  Evaluated _latest;
};

}  // namespace

Assets prepare_wav2vec2_assets(const Settings& settings, const Inputs& train, const Assets* inherited) {
  const Alphabet alphabet = inherited == nullptr
                                ? Alphabet()
                                : Alphabet::from_asset(stored_asset(*inherited, Alphabet::asset_name));
  CharacterCounts counts;
  for_each_transcript(train, [&](const std::string& transcript) { alphabet.count(transcript, counts); });
  if (counts.empty()) {
    throw InputError(cat("the training transcripts have no letters. ", where_transcripts_go));
  }
  return {{Alphabet::asset_name, alphabet.fitted_to(counts).to_asset()},
          {backbone_asset, inherited == nullptr ? fresh_config(read_settings<ModelSettings>(settings))
                                                : stored_asset(*inherited, backbone_asset)}};
}

std::unique_ptr<Task> make_wav2vec2_task(const Context& context, const Assets& assets) {
  return std::make_unique<Wav2Vec2Task>(context, read_settings<ModelSettings>(context.settings), assets);
}

}  // namespace zoo::asr

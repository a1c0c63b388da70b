#include "plugins/asr/settings.h"

#include "plugins/asr/live/settings.h"
#include "plugins/asr/words/hot_word_list.h"
#include "plugins/common/settings.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

using namespace common;

constexpr const char* network_key = "model.network";

/// For what wav2vec2, with its samples and its CTC head, has no use.
SettingBinder with_decoder(const SettingBinder& bind) {
  return bind.only_with(network_key, {"conformer", "las", "whisper"});
}

void bind_augmentation(const SettingBinder& bind, Augmenter::Options& options) {
  const auto count = [](const char* key, const char* value, const char* help) {
    return Setting::integer(key, value, help).at_least(0).at_most(1e6);
  };
  const auto amount = [](const char* key, double most, const char* help) {
    return Setting::real(key, "0", help).at_least(0).at_most(most);
  };
  const SettingBinder on_spectra = with_decoder(bind);
  on_spectra(options.speed, amount("augment.speed", 0.5, "Tempo and pitch each vary by up to this share."));
  on_spectra(options.frequency_masks,
             count("augment.frequency_masks", "0", "SpecAugment's masks over bins."));
  on_spectra(options.frequency_width, count("augment.frequency_width", "8", "The most bins in one."));
  bind(options.time_masks, amount("augment.time_masks", 100, "Masks over frames, for each second."));
  bind(options.time_width, count("augment.time_width", "12", "The most frames in one."));
  on_spectra(options.ramp_epochs,
             count("augment.ramp_epochs", "0", "Epochs over which the masks grow to their widths."));
}

void bind_network(const SettingBinder& bind, std::optional<speech::Config::Kind>& recogniser,
                  speech::Config& network) {
  using enum speech::Config::Kind;
  constexpr double most = 65536;
  const SettingBinder shape = bind.in(Scope::Architecture);
  const SettingBinder conformer = shape.only_with(network_key, {"conformer"});
  const SettingBinder las = shape.only_with(network_key, {"las"});
  shape.choice(
      recogniser, network_key,
      {{"conformer", Conformer},
       {"las", ListenAttendSpell},
       {"whisper", Whisper},
       {"wav2vec2", std::nullopt}},
      "A Conformer with a Transformer decoder; Listen, Attend and Spell; Whisper; or wav2vec 2.0 with CTC.");
  shape(network.encoder_layers, dimension("model.encoder_layers", {"6", most}, "Encoder layers."));
  with_decoder(shape)(network.decoder_layers,
                      dimension("model.decoder_layers", {"2", most}, "Decoder layers."));
  bind_transformer(
      bind, bind.only_with(network_key, {"conformer", "whisper", "wav2vec2"}), network.layer,
      {.width = {"96", most}, .heads = {"4", most}, .feed_forward = {"384", most}, .dropout = "0"});
  conformer(network.kernel,
            dimension("model.kernel", {"15", most}, "Frames that a convolution spans; an odd number."));
  conformer(network.is_macaron,
            Setting::boolean("model.macaron", false,
                             "Two half feed-forward layers in each block, in place of one."));
  las(network.embedding, dimension("model.embedding", {"96", most}, "Size of a token's embedding."));
  las(network.attention, dimension("model.attention", {"128", most}, "Size of the additive attention."));
}

Preset lingvo(const char* name, const char* summary, SettingValues values) {
  values.insert({{"model.network", "las"},
                 {"model.encoder_layers", "4"},
                 {"model.width", "1024"},
                 {"features.kind", "lingvo"},
                 {"features.bins", "80"},
                 {"data.text", "normalised"},
                 {"data.max_duration", "17.1s"},
                 {"data.holdout", "0.02"},
                 {"trainer.batch_size", "48"},
                 {"trainer.max_steps", "4000000"},
                 {"trainer.save_every", "10m"},
                 {"trainer.valid_examples", "2700"},
                 {"optimizer.name", "adam"},
                 {"optimizer.lr", "0.00025"},
                 {"optimizer.eps", "1e-6"},
                 {"optimizer.l2", "1e-6"},
                 {"optimizer.clip_norm", "1"},
                 {"optimizer.skip_norm", "100"},
                 {"optimizer.weight_noise", "0.075"},
                 {"optimizer.weight_noise_start", "20000"},
                 {"optimizer.schedule", "exponential"},
                 {"optimizer.decay_start", "50000"},
                 {"optimizer.decay_steps", "100000"},
                 {"optimizer.final_ratio", "0.01"}});
  return {cat("asr.librispeech.Librispeech960", name),
          summary,
          std::move(values),
          {{"model.encoder_layers", "1"},
           {"model.width", "16"},
           {"model.embedding", "8"},
           {"model.attention", "8"},
           {"features.bins", "16"},
           {"decode.beam_size", "2"},
           {"optimizer.lr", "0.01"},
           {"trainer.batch_size", "4"},
           {"trainer.metrics", "token_accuracy"}},
          std::nullopt,
          {{"optimizer.lr.log", "0.0001,0.001"}, {"optimizer.l2.log", "1e-7,1e-5"}}};
}

Preset wav2vec2_base() {
  return {.name = "asr.wav2vec2_base",
          .summary = "Pretrained: Meta's wav2vec 2.0 base with CTC, for English",
          .values = {{"trainer.init_from",
                      "hf:facebook/wav2vec2-base-960h@22aad52d435eb6dbaf354bdad9b0da84ce7d6156"},
                     {"model.network", "wav2vec2"},
                     {"model.dropout", "0.1"},
                     {"data.holdout", "0.05"},
                     {"augment.time_masks", "0.25"},
                     {"augment.time_width", "10"},
                     {"decode.method", "ctc_greedy"},
                     {"trainer.batch_seconds", "30"},
                     {"trainer.bucketing", "false"},
                     {"trainer.max_epochs", "10"},
                     {"trainer.valid_every", "500"},
                     {"trainer.valid_examples", "500"},
                     {"optimizer.lr", "0.0001"},
                     {"optimizer.beta2", "0.98"},
                     {"optimizer.clip_norm", "1"},
                     {"optimizer.schedule", "linear"},
                     {"optimizer.warmup_steps", "100"}},
          .reduced = {{"trainer.init_from", "none"},
                      {"model.encoder_layers", "1"},
                      {"model.width", "16"},
                      {"model.heads", "2"},
                      {"model.feed_forward", "32"},
                      {"augment.time_masks", "1"},
                      {"optimizer.lr", "0.005"},
                      {"trainer.batch_seconds", "4"}},
          .search = {{"optimizer.lr.log", "0.00001,0.0003"}, {"augment.time_masks.uniform", "0,2.5"}},
          .languages = {"en"},
          .licence = "apache-2.0",
          .download_bytes = 377'610'110};
}

/// A name for a model on the hub, with a recipe for fine-tuning it.
Preset whisper(const char* size, const char* commit, std::uint64_t bytes, const char* rate,
               const char* searched_rates) {
  const char* languages =
      "en zh de es ru ko fr ja pt tr pl ca nl ar sv it id hi fi vi he uk el ms cs ro da hu ta no th ur hr "
      "bg lt la mi ml cy sk te fa lv bn sr az sl kn et mk br eu is hy ne mn bs kk sq sw gl mr pa si km sn "
      "yo so af oc ka be tg sd gu am yi lo uz fo ht ps tk nn mt sa lb my bo tl mg as tt haw ln ha ba jw su";
  return {cat("asr.whisper_", size),
          cat("Pretrained: OpenAI's Whisper ", size, ", for 99 languages"),
          {{"trainer.init_from", cat("hf:openai/whisper-", size, '@', commit)},
           {"model.network", "whisper"},
           {"features.padding", "none"},
           {"features.bins", "80"},
           {"data.holdout", "0.05"},
           {"augment.speed", "0.1"},
           {"augment.frequency_masks", "2"},
           {"augment.time_masks", "1"},
           {"decode.beam_size", "5"},
           {"trainer.batch_seconds", "30"},
           {"trainer.bucketing", "false"},
           {"trainer.max_epochs", "10"},
           {"trainer.valid_every", "500"},
           {"trainer.valid_examples", "500"},
           {"optimizer.lr", rate},
           {"optimizer.beta2", "0.98"},
           {"optimizer.clip_norm", "1"},
           {"optimizer.schedule", "linear"},
           {"optimizer.warmup_steps", "40"}},
          {{"trainer.init_from", "none"},
           {"model.encoder_layers", "1"},
           {"model.decoder_layers", "1"},
           {"model.width", "32"},
           {"model.feed_forward", "64"},
           {"features.bins", "16"},
           {"decode.beam_size", "2"},
           {"optimizer.lr", "0.003"},
           {"trainer.batch_seconds", "6"},
           {"trainer.metrics", "token_accuracy"}},
          std::nullopt,
          {{"optimizer.lr.log", searched_rates}, {"augment.time_masks.uniform", "0,2"}},
          split(languages, ' '),
          "apache-2.0",
          bytes};
}

void check_fit(const Settings& settings, Problems& problems) {
  const auto model = read_settings<ModelSettings>(settings);
  const auto decode = read_settings<DecodeSettings>(settings);
  const speech::Config& network = model.network;
  if (model.is_whisper()) {
    for (const auto& [key, seconds] : {std::pair("data.max_duration", model.max_seconds),
                                       std::pair("decode.max_duration", decode.max_seconds.value_or(0))}) {
      if (seconds > whisper_seconds) {
        problems.add(settings.locate(key) + ": Whisper hears at most 30s at a time.");
      }
    }
    if (model.ctc_weight > 0) {
      problems.add(settings.locate("model.ctc_weight") + ": Whisper has no CTC head.");
    }
    if (settings.entry("decode.length_penalty").origin.is_users() && decode.options.length_penalty != 0) {
      problems.add(settings.locate("decode.length_penalty") +
                   ": has no effect on Whisper, which ranks by the mean log-probability.");
    }
  }
  if (model.is_wav2vec2() && decode.ctc_weight && settings.entry("decode.ctc_weight").origin.is_users()) {
    problems.add(settings.locate("decode.ctc_weight") + ": has no effect on wav2vec2, which has only CTC.");
  }
  if (model.recogniser != speech::Config::Kind::ListenAttendSpell &&
      network.layer.width % network.layer.heads != 0) {
    problems.add(settings.locate("model.width") + ": must be a multiple of model.heads.");
  }
  if (network.kernel % 2 == 0) problems.add(settings.locate("model.kernel") + ": must be odd.");
  if (!model.has_ctc() && (decode.is_ctc_greedy || decode.ctc_weight.value_or(0) > 0)) {
    problems.add(settings.locate(decode.is_ctc_greedy ? "decode.method" : "decode.ctc_weight") +
                 ": needs a CTC head, and model.ctc_weight is 0.");
  }
  if (decode.has_word_times && !model.can_time_words()) {
    problems.add(cat(settings.locate("decode.word_times"), ": ", why_words_have_no_times));
  }
  if (decode.is_ctc_greedy && !decode.hot_words.empty() &&
      settings.entry("decode.method").origin.is_users()) {
    problems.add(settings.locate("decode.method") +
                 ": ctc_greedy cannot favour hot words. Remove it, or use beam.");
  }
}

}  // namespace

void ModelSettings::declare(const SettingBinder& bind) {
  const SettingBinder run = bind.in(Scope::Run);
  const SettingBinder assets = bind.in(Scope::Assets);
  const SettingBinder from_scratch = assets.only_with(network_key, {"conformer", "las"});
  const SettingBinder for_whisper = run.only_with(network_key, {"whisper"});
  run(max_seconds, Setting::duration("data.max_duration", "30s", "Leave out longer training utterances."));
  run(max_tokens, count_or("none", "data.max_tokens", "Leave out those with more tokens."));
  with_decoder(assets).choice(normalises_text, "data.text", {{"as_written", false}, {"normalised", true}},
                              "Learn transcripts as they are, or in lower case without punctuation.");
  from_scratch(vocabulary_method, Setting::choice("vocab.method", {"char", "bpe", "unigram"},
                                                  "Characters, or a kind of subwords."));
  assets(vocabulary_size, common::vocabulary_size().only_with("vocab.method", {"bpe", "unigram"}));
  from_scratch.choice(has_centred_features, "features.kind", {{"centred", true}, {"lingvo", false}},
                      "Log power less each utterance's mean, or Lingvo's log magnitude.");
  for_whisper.choice(pads_to_window, "features.padding", {{"window", true}, {"none", false}},
                     "Hear every clip as 30 s, as Whisper was trained to; none is many times faster on short "
                     "clips, once fine-tuned.");
  for_whisper(language, Setting::text("data.language", "en", "The code of the transcripts' language."));
  with_decoder(assets)(network.bins,
                       Setting::integer("features.bins", "40", "Mel bins.").at_least(8).at_most(128));
  bind_augmentation(bind, augmentation);
  bind_network(bind, recogniser, network);
  with_decoder(bind)(ctc_weight,
                     share("model.ctc_weight", "0", "CTC's share of the loss. At 0 there is no CTC head.")
                         .in(Scope::Architecture));
  with_decoder(bind)(label_smoothing, common::label_smoothing("0"));
}

void DecodeSettings::declare(const SettingBinder& bind) {
  const SettingBinder decode = bind.in(Scope::Inference);
  const SettingBinder beam = decode.only_with("decode.method", {"beam"});
  const SettingBinder for_whisper = decode.only_with(network_key, {"whisper"});
  decode.choice(is_ctc_greedy, "decode.method", {{"beam", false}, {"ctc_greedy", true}},
                "Search with a beam, or read off the CTC head, which is faster.");
  bind_search(beam, options, {.beam_size = "8", .length_penalty = "0"});
  beam(ctc_weight,
       real_or("auto", "decode.ctc_weight", "CTC's share of a score; auto is its share of the loss.")
           .at_least(0)
           .at_most(1));
  for_whisper(language, text_or("auto", "decode.language",
                                "The spoken language's code or name, or detect, which does so in each "
                                "window; auto does unless a checkpoint names one."));
  for_whisper.choice(
      translates, "decode.task", {{"auto", std::nullopt}, {"transcribe", false}, {"translate", true}},
      "Write what is said, or that in English; auto does the first unless a checkpoint says otherwise.");
  for_whisper.choice(has_timestamps, "decode.timestamps",
                     {{"auto", std::nullopt}, {"true", true}, {"false", false}},
                     "Let the model time each phrase; auto does for subtitles and long recordings, unless it "
                     "was fine-tuned.");
  for_whisper(prompt,
              text_or("none", "decode.prompt", "Text that came before, as a hint of names and spelling."));
  for_whisper(falls_back,
              Setting::boolean("decode.fallback", true,
                               "Sample again, ever more freely, if a text repeats itself or is unlikely."));
  for_whisper(
      repetition_penalty,
      real_or("auto", "decode.repetition_penalty",
              "Multiplies the log-probability of a token used before; auto is the checkpoint's, or 1.")
          .above(0));
  for_whisper(
      no_repeat_ngram,
      count_or("auto", "decode.no_repeat_ngram",
               "No run of this many tokens comes twice, and 0 allows all; auto is the checkpoint's, or 0.")
          .at_least(0));
  decode(
      max_seconds,
      Setting::duration(
          "decode.max_duration", "auto",
          "Split longer recordings at pauses; auto follows the longest in training, or is 30s for wav2vec2.")
          .at_least(1)
          .at_most(600)
          .or_word("auto"));
  decode(has_word_times,
         Setting::boolean("decode.word_times", false, "Give each word its start, end and probability."));
  decode(
      hot_words,
      text_or("none", hot_words_key, "Names and jargon to favour, or a file with one on each line.").list());
  decode(hot_word_weight,
         Setting::real("decode.hot_word_weight", "5",
                       "How much log-probability each token of a hot word is spared at most.")
             .above(0)
             .at_most(100)
             .only_with(hot_words_key));
}

std::vector<Preset> presets() {
  return {
      {"asr.conformer_small",
       "A Conformer with an attention decoder and CTC, for small corpora on a CPU",
       {{"data.holdout", "0.05"},          {"augment.speed", "0.12"},        {"augment.frequency_masks", "2"},
        {"augment.time_masks", "1"},       {"augment.ramp_epochs", "15"},    {"model.ctc_weight", "0.5"},
        {"model.dropout", "0.1"},          {"model.label_smoothing", "0.1"}, {"decode.beam_size", "6"},
        {"trainer.batch_seconds", "24"},   {"trainer.bucketing", "false"},   {"trainer.max_epochs", "100"},
        {"trainer.valid_every", "5000"},   {"optimizer.lr", "0.002"},        {"optimizer.beta2", "0.98"},
        {"optimizer.weight_decay", "0.1"}, {"optimizer.clip_norm", "1"},     {"optimizer.schedule", "linear"},
        {"optimizer.hold", "0.4"},         {"optimizer.warmup_steps", "300"}},
       {{"model.encoder_layers", "1"},
        {"model.decoder_layers", "1"},
        {"model.width", "32"},
        {"model.feed_forward", "64"},
        {"features.bins", "16"}},
       std::nullopt,
       {{"optimizer.lr.log", "0.0005,0.005"},
        {"model.dropout.uniform", "0,0.25"},
        {"augment.time_masks.uniform", "0.5,2"}}},
      wav2vec2_base(),
      lingvo("Base", "Lingvo's Listen, Attend and Spell for LibriSpeech, on characters",
             {{"data.max_tokens", "300"}}),
      lingvo("Grapheme", "The same, with longer targets and a smaller embedding",
             {{"data.max_tokens", "620"}, {"model.embedding", "76"}}),
      lingvo("Wpm", "The same, on 16,328 word pieces",
             {{"data.max_tokens", "140"}, {"vocab.method", "bpe"}, {"vocab.size", "16328"}}),
      whisper("tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af", 153'600'534, "0.0001", "0.00002,0.0003"),
      whisper("base", "e37978b90ca9030d5170a5c07aadb050351a65bb", 292'942'858, "0.00005", "0.00001,0.00015"),
      whisper("small", "973afd24965f72e36ca33b3055d56a652f456b4d", 969'534'047, "0.00002",
              "0.000004,0.00006")};
}

Preset whisper_turbo() {
  const std::vector<Preset> others = presets();
  Preset preset = *std::ranges::find(others, "asr.whisper_small", &Preset::name);
  preset.name = "asr.whisper_large_v3_turbo";
  preset.summary = "Pretrained: OpenAI's Whisper large-v3-turbo, for 100 languages";
  preset.values["trainer.init_from"] =
      "hf:openai/whisper-large-v3-turbo@41f01f3fe87f28c78e2fbf8b568835947dd65ed9";
  preset.values["features.bins"] = "128";
  preset.values["optimizer.lr"] = "0.00001";
  preset.search["optimizer.lr.log"] = "0.000002,0.00003";
  preset.languages.emplace_back("yue");
  preset.licence = "mit";
  preset.download_bytes = 1'620'592'895;
  return preset;
}

void check_settings(const Settings& settings, Problems& problems) {
  check_fit(settings, problems);
  if (is_live(settings)) problems.add(settings.locate("live.rate") + ": live audio is only for zoo predict.");
  if (names_hot_word_file(settings)) {
    problems.add(settings.locate(hot_words_key) +
                 ": a model cannot keep a file. Give the words themselves, or name it when predicting.");
  }
}

void require_fitting(const Settings& settings) {
  Problems problems;
  check_fit(settings, problems);
  problems.raise();
}

MelFrontend ModelSettings::frontend() const {
  const std::int64_t bins = network.bins;
  if (is_whisper()) {
    return {
        {.bins = bins, .fft_size = 400, .lowest = 0, .highest = 8000, .floor = 1e-10, .is_whispers = true},
        /*removes_mean=*/false};
  }
  if (has_centred_features) return {{.bins = bins}, /*removes_mean=*/true};
  return {{.bins = bins,
           .fft_size = 1024,
           .lowest = 125,
           .preemphasis = 0.97,
           .gain = 32768,
           .power = 1,
           .floor = 1},
          /*removes_mean=*/false};
}

speech::Config ModelSettings::network_config(std::int64_t vocabulary) const {
  speech::Config config = network;
  config.kind = recogniser.value_or(config.kind);
  config.vocabulary = vocabulary;
  config.has_ctc = ctc_weight > 0;
  config.layer.output_gain = 0;
  if (!is_whisper()) return config;
  config.layer.activation = ops::Activation::Gelu;
  config.layer.positions = transformer::Positions::Learnt;
  config.layer.max_distance = speech::whisper_text_places;
  config.layer.scales_embedding = false;
  return config;
}

}  // namespace zoo::asr

#include "plugins/asr/settings.h"

#include "zoo/text.h"

namespace zoo::asr {
namespace {

Setting dimension(const char* key, const char* value, const char* help) {
  return Setting::integer(key, value, help).at_least(1).at_most(65536).in(Scope::Architecture);
}

Setting share(const char* key, const char* value, const char* help) {
  return Setting::real(key, value, help).at_least(0).below(1);
}

Setting count(const char* key, const char* value, const char* help) {
  return Setting::integer(key, value, help).at_least(0).at_most(1e6);
}

std::vector<Setting> all_settings() {
  const char* network = "model.network";
  const std::vector<std::string> own_networks{"conformer", "las"};
  const std::vector<std::string> with_attention{"conformer", "whisper"};
  return {
      Setting::duration("data.max_duration", "30s", "Leave out longer training utterances.").in(Scope::Run),
      Setting::integer("data.max_tokens", "none", "Leave out those with more tokens.")
          .at_least(1)
          .or_word("none")
          .in(Scope::Run),
      Setting::choice("data.text", {"as_written", "normalised"},
                      "Learn transcripts as they are, or in lower case without punctuation.")
          .in(Scope::Assets),
      Setting::choice("vocab.method", {"char", "bpe", "unigram"}, "Characters, or a kind of subwords.")
          .only_with(network, own_networks)
          .in(Scope::Assets),
      Setting::integer("vocab.size", "auto", "The most subwords; auto follows the amount of text.")
          .at_least(1)
          .at_most(1e6)
          .or_word("auto")
          .only_with("vocab.method", {"bpe", "unigram"})
          .in(Scope::Assets),
      Setting::choice("features.kind", {"centred", "lingvo"},
                      "Log power less each utterance's mean, or Lingvo's log magnitude.")
          .only_with(network, own_networks)
          .in(Scope::Assets),
      Setting::choice("features.padding", {"window", "none"},
                      "Hear every clip as 30 s, as Whisper was trained to; none is many times faster on "
                      "short clips, once fine-tuned.")
          .only_with(network, {"whisper"})
          .in(Scope::Run),
      Setting::text("data.language", "en", "The code of the transcripts' language.")
          .only_with(network, {"whisper"})
          .in(Scope::Run),
      Setting::integer("features.bins", "40", "Mel bins.").at_least(8).at_most(128).in(Scope::Assets),
      Setting::real("augment.speed", "0", "Tempo and pitch each vary by up to this share.")
          .at_least(0)
          .at_most(0.5),
      count("augment.frequency_masks", "0", "SpecAugment's masks over bins."),
      count("augment.frequency_width", "8", "The most bins in one."),
      Setting::real("augment.time_masks", "0", "Masks over frames, for each second.")
          .at_least(0)
          .at_most(100),
      count("augment.time_width", "12", "The most frames in one."),
      count("augment.ramp_epochs", "0", "Epochs over which the masks grow to their widths."),
      Setting::choice(network, {"conformer", "las", "whisper"},
                      "A Conformer with a Transformer decoder; Listen, Attend and Spell; or Whisper.")
          .in(Scope::Architecture),
      dimension("model.encoder_layers", "6", "Encoder layers."),
      dimension("model.decoder_layers", "2", "Decoder layers."),
      dimension("model.width", "96", "Size of the states, or of each LSTM."),
      dimension("model.heads", "4", "Attention heads.").only_with(network, with_attention),
      dimension("model.feed_forward", "384", "Size of the feed-forward layers.")
          .only_with(network, with_attention),
      dimension("model.kernel", "15", "Frames that a convolution spans; an odd number.")
          .only_with(network, {"conformer"}),
      Setting::boolean("model.macaron", false, "Two half feed-forward layers in each block, in place of one.")
          .only_with(network, {"conformer"})
          .in(Scope::Architecture),
      dimension("model.embedding", "96", "Size of a token's embedding.").only_with(network, {"las"}),
      dimension("model.attention", "128", "Size of the additive attention.").only_with(network, {"las"}),
      share("model.ctc_weight", "0", "CTC's share of the loss. At 0 there is no CTC head.")
          .in(Scope::Architecture),
      share("model.dropout", "0", "Dropout on what each layer gives."),
      share("model.label_smoothing", "0", "Share of the decoder's target spread over all tokens."),
      Setting::choice("decode.method", {"beam", "ctc_greedy"},
                      "Search with the decoder, or read off the CTC head, which is faster.")
          .in(Scope::Inference),
      Setting::integer("decode.beam_size", "8", "Hypotheses kept at each step.")
          .at_least(1)
          .at_most(1000)
          .only_with("decode.method", {"beam"})
          .in(Scope::Inference),
      Setting::real("decode.ctc_weight", "auto", "CTC's share of a score; auto is its share of the loss.")
          .at_least(0)
          .at_most(1)
          .or_word("auto")
          .only_with("decode.method", {"beam"})
          .in(Scope::Inference),
      Setting::real("decode.length_penalty", "0", "Scores are divided by the length to this power.")
          .at_least(0)
          .only_with("decode.method", {"beam"})
          .in(Scope::Inference),
      Setting::text("decode.language", "auto",
                    "The spoken language's code or name, or detect, which does so in each window; auto does "
                    "unless a checkpoint names one.")
          .or_word("auto")
          .only_with(network, {"whisper"})
          .in(Scope::Inference),
      Setting::choice(
          "decode.task", {"auto", "transcribe", "translate"},
          "Write what is said, or that in English; auto does the first unless a checkpoint says otherwise.")
          .only_with(network, {"whisper"})
          .in(Scope::Inference),
      Setting::choice("decode.timestamps", {"auto", "true", "false"},
                      "Let the model time each phrase; auto does for subtitles and long recordings, unless "
                      "it was fine-tuned.")
          .only_with(network, {"whisper"})
          .in(Scope::Inference),
      Setting::text("decode.prompt", "none", "Text that came before, as a hint of names and spelling.")
          .or_word("none")
          .only_with(network, {"whisper"})
          .in(Scope::Inference),
      Setting::boolean("decode.fallback", true,
                       "Sample again, ever more freely, if a text repeats itself or is unlikely.")
          .only_with(network, {"whisper"})
          .in(Scope::Inference),
      Setting::real("decode.repetition_penalty", "auto",
                    "Multiplies the log-probability of a token used before; auto is the checkpoint's, or 1.")
          .above(0)
          .or_word("auto")
          .only_with(network, {"whisper"})
          .in(Scope::Inference),
      Setting::integer(
          "decode.no_repeat_ngram", "auto",
          "No run of this many tokens comes twice, and 0 allows all; auto is the checkpoint's, or 0.")
          .at_least(0)
          .or_word("auto")
          .only_with(network, {"whisper"})
          .in(Scope::Inference),
      Setting::duration("decode.max_duration", "auto",
                        "Split longer recordings at pauses; auto follows the longest in training.")
          .at_least(1)
          .at_most(600)
          .or_word("auto")
          .in(Scope::Inference),
  };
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
           {"trainer.metrics", "token_accuracy"}}};
}

/// A name for a model on the hub, with a recipe for fine-tuning it.
Preset whisper(const char* size, const char* megabytes, const char* rate) {
  return {cat("asr.whisper_", size),
          cat("Pretrained: OpenAI's Whisper ", size, ", for 99 languages (", megabytes, " MB)"),
          {{"trainer.init_from", cat("hf:openai/whisper-", size)},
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
           {"trainer.metrics", "token_accuracy"}}};
}

}  // namespace

FamilySpec family_spec() {
  return {.name = "asr",
          .inputs = {{.name = "audio",
                      .help = "A recording or video, a folder of them, a Kaldi folder, or a listing in CSV, "
                              "TSV or JSON Lines.",
                      .upload = InputSpec::Upload::Bytes}},
          .settings = all_settings(),
          .outputs = {"token_loss", "token_correct", "hypothesis", "reference", "english_hypothesis",
                      "english_reference"},
          .cost_unit = CostUnit::Seconds,
          .weighs_corpora = true,
          .batch_size = 16,
          .has_int8 = true,
          .formats = {".jsonl", ".srt", ".vtt"}};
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
        {"features.bins", "16"}}},
      lingvo("Base", "Lingvo's Listen, Attend and Spell for LibriSpeech, on characters",
             {{"data.max_tokens", "300"}}),
      lingvo("Grapheme", "The same, with longer targets and a smaller embedding",
             {{"data.max_tokens", "620"}, {"model.embedding", "76"}}),
      lingvo("Wpm", "The same, on 16,328 word pieces",
             {{"data.max_tokens", "140"}, {"vocab.method", "bpe"}, {"vocab.size", "16328"}}),
      whisper("tiny", "150", "0.0001"),
      whisper("base", "290", "0.00005"),
      whisper("small", "970", "0.00002")};
}

bool is_whisper(const Settings& settings) {
  return settings.text("model.network") == "whisper";
}

void check_settings(const Settings& settings, Problems& problems) {
  if (is_whisper(settings)) {
    for (const char* key : {"data.max_duration", "decode.max_duration"}) {
      if (settings.optional_real(key).value_or(0) > whisper_seconds) {
        problems.add(settings.locate(key) + ": Whisper hears at most 30s at a time.");
      }
    }
    if (settings.real("model.ctc_weight") > 0) {
      problems.add(settings.locate("model.ctc_weight") + ": Whisper has no CTC head.");
    }
    if (settings.entry("decode.length_penalty").origin.is_users() &&
        settings.real("decode.length_penalty") != 0) {
      problems.add(settings.locate("decode.length_penalty") +
                   ": has no effect on Whisper, which ranks by the mean log-probability.");
    }
  }
  if (settings.text("model.network") != "las" &&
      settings.integer("model.width") % settings.integer("model.heads") != 0) {
    problems.add(settings.locate("model.width") + ": must be a multiple of model.heads.");
  }
  if (settings.integer("model.kernel") % 2 == 0) {
    problems.add(settings.locate("model.kernel") + ": must be odd.");
  }
  const bool is_greedy = settings.text("decode.method") == "ctc_greedy";
  if (settings.real("model.ctc_weight") == 0 &&
      (is_greedy || settings.optional_real("decode.ctc_weight").value_or(0) > 0)) {
    problems.add(settings.locate(is_greedy ? "decode.method" : "decode.ctc_weight") +
                 ": needs a CTC head, and model.ctc_weight is 0.");
  }
}

Frontend make_frontend(const Settings& settings) {
  const std::int64_t bins = settings.integer("features.bins");
  if (is_whisper(settings)) {
    return {
        {.bins = bins, .fft_size = 400, .lowest = 0, .highest = 8000, .floor = 1e-10, .is_whispers = true},
        /*removes_mean=*/false};
  }
  if (settings.text("features.kind") == "centred") return {{.bins = bins}, /*removes_mean=*/true};
  return {{.bins = bins,
           .fft_size = 1024,
           .lowest = 125,
           .preemphasis = 0.97,
           .gain = 32768,
           .power = 1,
           .floor = 1},
          /*removes_mean=*/false};
}

speech::Config network_config(const Settings& settings, std::int64_t vocabulary) {
  using Kind = speech::Config::Kind;
  speech::Config config{
      .kind = settings.text("model.network") == "las" ? Kind::ListenAttendSpell : Kind::Conformer,
      .bins = settings.integer("features.bins"),
      .vocabulary = vocabulary,
      .encoder_layers = settings.integer("model.encoder_layers"),
      .decoder_layers = settings.integer("model.decoder_layers"),
      .layer = {.width = settings.integer("model.width"),
                .heads = settings.integer("model.heads"),
                .feed_forward = settings.integer("model.feed_forward"),
                .output_gain = 0,
                .dropout = settings.real("model.dropout")},
      .kernel = settings.integer("model.kernel"),
      .is_macaron = settings.boolean("model.macaron"),
      .embedding = settings.integer("model.embedding"),
      .attention = settings.integer("model.attention"),
      .has_ctc = settings.real("model.ctc_weight") > 0};
  if (!is_whisper(settings)) return config;
  config.kind = Kind::Whisper;
  config.layer.activation = ops::Activation::Gelu;
  config.layer.positions = transformer::Positions::Learnt;
  config.layer.max_distance = speech::whisper_text_places;
  config.layer.scales_embedding = false;
  return config;
}

}  // namespace zoo::asr

#include "plugins/nmt/settings.h"

#include "zoo/text.h"

namespace zoo::nmt {
namespace {

Setting dimension(const char* key, const char* value, const char* help, double most) {
  return Setting::integer(key, value, help).at_least(1).at_most(most).in(Scope::Architecture);
}

Setting share(const char* key, const char* value, const char* help) {
  return Setting::real(key, value, help).at_least(0).below(1);
}

Setting length_limit(const char* key, const char* help) {
  return Setting::integer(key, "250", help).at_least(1).or_word("none").in(Scope::Run);
}

std::vector<Setting> training_settings() {
  return {
      length_limit("data.max_source_length", "Leave out training pairs with more source tokens."),
      length_limit("data.max_target_length", "Leave out training pairs with more target tokens."),
      Setting::real("data.max_ratio", "none",
                    "Leave out training pairs with one side this many times the other.")
          .above(1)
          .or_word("none")
          .in(Scope::Run),
      Setting::path("vocab.source", "A SentencePiece model or a token list, in place of a learnt vocabulary.")
          .in(Scope::Run),
      Setting::path("vocab.target", "The same for the target, if it is not to share the source's.")
          .in(Scope::Run),
      Setting::integer("vocab.size", "auto", "The most tokens to learn; auto follows the amount of text.")
          .at_least(1)
          .at_most(1e6)
          .or_word("auto")
          .in(Scope::Assets),
      Setting::choice("vocab.method", {"bpe", "unigram", "char"}, "How tokens are learnt.").in(Scope::Assets),
      Setting::boolean("vocab.joint", true,
                       "Without vocab.target, use the source's vocabulary for the target too.")
          .in(Scope::Assets),
      dimension("model.encoder_layers", "6", "Encoder layers.", 256),
      dimension("model.decoder_layers", "6", "Decoder layers.", 256),
      dimension("model.width", "512", "Size of embeddings and states.", 65536),
      dimension("model.heads", "8", "Attention heads.", 1024),
      dimension("model.head_size", "auto", "Size of each; auto shares model.width among them.", 65536)
          .or_word("auto"),
      dimension("model.feed_forward", "2048", "Size of the feed-forward layers.", 1 << 20),
      Setting::choice("model.activation", {"relu", "gelu", "swish", "tanh_gelu"},
                      "In the feed-forward layers.")
          .in(Scope::Architecture),
      Setting::boolean("model.gated", false, "Multiply that activation by a second projection.")
          .in(Scope::Architecture),
      Setting::choice("model.norm_kind", {"layer", "rms"},
                      "A layer norm, or one that neither centres nor shifts.")
          .in(Scope::Architecture),
      Setting::real("model.norm_epsilon", "1e-5", "Added to the variance in it.")
          .above(0)
          .in(Scope::Architecture),
      Setting::choice("model.norm", {"pre", "post"}, "Layer norm before each block, or after its sum.")
          .in(Scope::Architecture),
      Setting::choice("model.positions", {"sinusoidal", "relative", "buckets"},
                      "How the order of tokens is known; buckets are T5's.")
          .in(Scope::Architecture),
      dimension("model.max_distance", "20", "Relative positions are clipped at this.", 1024)
          .only_with("model.positions", {"relative", "buckets"}),
      dimension("model.buckets", "32", "Ranges of distance that each get a bias.", 1024)
          .at_least(4)
          .only_with("model.positions", {"buckets"}),
      Setting::choice(
          "model.tie", {"auto", "all", "output", "none"},
          "Embeddings that share the output matrix: both, the target's or none; auto ties all it can.")
          .in(Scope::Architecture),
      share("model.dropout", "0.1", "Dropout on embeddings and on what each block adds."),
      share("model.attention_dropout", "0.1", "Dropout on attention weights."),
      share("model.feed_forward_dropout", "0.1", "Dropout inside the feed-forward layers."),
      share("model.label_smoothing", "0.1", "Share of the target spread over all tokens."),
  };
}

std::vector<Setting> decoding_settings() {
  std::vector<Setting> settings{
      Setting::integer("decode.beam_size", "4", "Hypotheses kept at each step; 1 is greedy search.")
          .at_least(1)
          .at_most(1000),
      Setting::integer("decode.n_best", "1", "Translations written for each line, separated by tabs.")
          .at_least(1),
      Setting::boolean("decode.scores", false, "Write each translation as 'score ||| text'."),
      Setting::real("decode.length_penalty", "1", "Scores are divided by the length to this power.")
          .at_least(0),
      Setting::real("decode.length_offset", "0",
                    "Added to that length; 5 gives OpenNMT's and GNMT's penalty.")
          .at_least(0),
      Setting::boolean("decode.early_stopping", false,
                       "End the search as soon as a beam of hypotheses has ended."),
      Setting::real("decode.coverage_penalty", "0",
                    "Weight of the penalty for source tokens without attention.")
          .at_least(0),
      Setting::real("decode.repetition_penalty", "1",
                    "Multiplies the log-probability of a token used before.")
          .above(0),
      Setting::integer("decode.no_repeat_ngram", "none", "No run of this many tokens comes twice.")
          .at_least(1)
          .or_word("none"),
      Setting::integer("decode.min_length", "1", "The fewest tokens in a sentence's translation.")
          .at_least(0),
      Setting::integer("decode.max_length", "none", "The most tokens in a sentence's translation.")
          .at_least(1)
          .or_word("none"),
      Setting::real("decode.max_ratio", "3", "Nor more than 10 and this many for each source token.")
          .above(0)
          .at_most(100),
      Setting::text("decode.prefix", "auto",
                    "Goes before each source, in training too: T5's task or Marian's >>language<<; none, or "
                    "auto for the model's own.")
          .or_word("auto"),
      Setting::choice("decode.protect", {"all", "characters", "none"},
                      "Carry placeholders and unknown characters through, or only the latter; none gives the "
                      "model's own output, unmended."),
      Setting::choice("decode.split", {"sentences", "long"},
                      "Translate every line sentence by sentence, or only long ones."),
      Setting::integer("decode.max_input", "auto",
                       "Tokens beyond which text is split; auto is the longest seen in training.")
          .at_least(2)
          .or_word("auto"),
  };
  for (Setting& setting : settings) setting.scope = Scope::Inference;
  return settings;
}

Preset preset(const char* name, const char* summary, SettingValues values) {
  values.insert({{"data.holdout", "0.03"},
                 {"trainer.valid_examples", "5000"},
                 {"optimizer.beta2", "0.98"},
                 {"optimizer.clip_norm", "1"}});
  return {name,
          summary,
          std::move(values),
          {{"model.encoder_layers", "1"},
           {"model.decoder_layers", "1"},
           {"model.width", "32"},
           {"model.heads", "2"},
           {"model.feed_forward", "64"},
           {"trainer.batch_tokens", "200"}}};
}

/// A name for a model on the hub, with a recipe for fine-tuning it.
Preset pretrained(const char* name, const char* summary, const char* source, SettingValues values) {
  values.insert({{"trainer.init_from", source},
                 {"trainer.batch_tokens", "2000"},
                 {"trainer.max_epochs", "3"},
                 {"trainer.valid_every", "1000"},
                 {"trainer.valid_examples", "1000"},
                 {"optimizer.schedule", "linear"},
                 {"optimizer.warmup_steps", "50"}});
  Preset result = preset(name, summary, std::move(values));
  result.reduced.insert({{"trainer.init_from", "none"}, {"optimizer.lr", "0.003"}});
  return result;
}

/// OpenNMT-tf's auto_config, whose rate peaks at 2 / sqrt(width * warm-up).
SettingValues large_corpus_recipe(SettingValues values) {
  values.insert({{"trainer.batch_tokens", "25000"},
                 {"trainer.max_steps", "500000"},
                 {"trainer.valid_every", "5000"},
                 {"trainer.average", "last"},
                 {"trainer.average_count", "8"},
                 {"optimizer.name", "adam"},
                 {"optimizer.beta2", "0.998"},
                 {"optimizer.clip_norm", "none"},
                 {"optimizer.schedule", "inverse_sqrt"},
                 {"optimizer.warmup_steps", "8000"}});
  return values;
}

}  // namespace

FamilySpec family_spec() {
  FamilySpec spec{.name = "nmt",
                  .inputs = {{"source", "Raw text, one segment on each line."},
                             {"target", "Its translation, line by line.", InputSpec::Need::Labels}},
                  .settings = training_settings(),
                  .outputs = {"token_loss", "token_correct", "hypothesis", "reference"},
                  .cost_unit = CostUnit::Tokens,
                  .weighs_corpora = true,
                  .has_int8 = true,
                  .formats = {".jsonl", ".tsv"}};
  for (Setting& setting : decoding_settings()) spec.settings.push_back(std::move(setting));
  return spec;
}

std::vector<Preset> presets() {
  return {
      preset("nmt.transformer_small", "A Transformer of 2 million weights, for small corpora on a CPU",
             {{"model.encoder_layers", "4"},
              {"model.decoder_layers", "3"},
              {"model.width", "128"},
              {"model.heads", "4"},
              {"model.feed_forward", "384"},
              {"model.dropout", "0.2"},
              {"model.attention_dropout", "0"},
              {"model.feed_forward_dropout", "0"},
              {"trainer.batch_tokens", "2000"},
              {"trainer.bucketing", "false"},
              {"trainer.max_epochs", "40"},
              {"trainer.valid_every", "1000"},
              {"optimizer.lr", "0.003"},
              {"optimizer.weight_decay", "0.1"},
              {"optimizer.schedule", "linear"},
              {"optimizer.hold", "0.4"},
              {"optimizer.warmup_steps", "400"}}),
      preset("nmt.transformer_base", "The base Transformer, with OpenNMT-tf's recipe for millions of pairs",
             large_corpus_recipe({{"optimizer.lr", "0.000988"}, {"trainer.accumulate", "8"}})),
      preset("nmt.transformer_big", "The big Transformer, with OpenNMT-tf's recipe for millions of pairs",
             large_corpus_recipe({{"model.width", "1024"},
                                  {"model.heads", "16"},
                                  {"model.feed_forward", "4096"},
                                  {"optimizer.lr", "0.000699"},
                                  {"trainer.accumulate", "8"}})),
      pretrained("nmt.t5_small", "Pretrained: T5 small, from English to German, French or Romanian (240 MB)",
                 "hf:google-t5/t5-small",
                 {{"model.positions", "buckets"},
                  {"model.max_distance", "128"},
                  {"model.norm_kind", "rms"},
                  {"optimizer.lr", "0.0001"}}),
      pretrained("nmt.opus_mt_en_de", "Pretrained: OPUS-MT's Marian model from English to German (300 MB)",
                 "hf:Helsinki-NLP/opus-mt-en-de",
                 {{"model.norm", "post"}, {"model.activation", "swish"}, {"optimizer.lr", "0.00003"}}),
  };
}

void check_settings(const Settings& settings, Problems& problems) {
  const auto require_at_most = [&](const char* key, const char* limit) {
    if (!settings.has(limit) || settings.integer(key) <= settings.integer(limit)) return;
    problems.add(
        cat(settings.locate(key), ": cannot be more than ", limit, " (", settings.integer(limit), ")."));
  };
  require_at_most("decode.n_best", "decode.beam_size");
  require_at_most("decode.min_length", "decode.max_length");
  if (settings.text("model.positions") == "buckets" &&
      settings.integer("model.max_distance") <= settings.integer("model.buckets") / 2) {
    problems.add(settings.locate("model.max_distance") + ": must be over half of model.buckets.");
  }
  if (!settings.has("model.head_size") &&
      settings.integer("model.width") % settings.integer("model.heads") != 0) {
    problems.add(cat(settings.locate("model.width"), ": ", settings.integer("model.width"),
                     " cannot be shared among ", settings.integer("model.heads"),
                     " heads. Make it a multiple of model.heads."));
  }
  const bool learns_nothing =
      settings.has("vocab.source") && (settings.has("vocab.target") || settings.boolean("vocab.joint"));
  for (const char* key : {"vocab.size", "vocab.method"}) {
    if (!learns_nothing || !settings.entry(key).origin.is_users() || settings.entry(key).values.empty() ||
        settings.text(key) == settings.entry(key).setting.default_value) {
      continue;
    }
    problems.add(
        cat(settings.locate(key), ": has no effect on the vocabulary that vocab.source gives. Remove one."));
  }
}

transformer::LayerConfig layer_config(const Settings& settings) {
  using transformer::Activation;
  const std::map<std::string, Activation> activations{{"relu", Activation::Relu},
                                                      {"gelu", Activation::Gelu},
                                                      {"swish", Activation::Swish},
                                                      {"tanh_gelu", Activation::TanhGelu}};
  using transformer::Positions;
  const std::map<std::string, Positions> positions{{"sinusoidal", Positions::Sinusoids},
                                                   {"relative", Positions::Relative},
                                                   {"buckets", Positions::Buckets}};
  return {.width = settings.integer("model.width"),
          .heads = settings.integer("model.heads"),
          .feed_forward = settings.integer("model.feed_forward"),
          .activation = activations.at(settings.text("model.activation")),
          .is_pre_norm = settings.text("model.norm") == "pre",
          .positions = positions.at(settings.text("model.positions")),
          .max_distance = settings.integer("model.max_distance"),
          .buckets = settings.integer("model.buckets"),
          .head_size = settings.optional_integer("model.head_size").value_or(0),
          .is_gated = settings.boolean("model.gated"),
          .is_rms_norm = settings.text("model.norm_kind") == "rms",
          .norm_epsilon = settings.real("model.norm_epsilon"),
          .dropout = settings.real("model.dropout"),
          .attention_dropout = settings.real("model.attention_dropout"),
          .feed_forward_dropout = settings.real("model.feed_forward_dropout")};
}

search::Options search_options(const Settings& settings) {
  return {.beam_size = settings.integer("decode.beam_size"),
          .n_best = settings.integer("decode.n_best"),
          .length_penalty = settings.real("decode.length_penalty"),
          .length_offset = settings.real("decode.length_offset"),
          .coverage_penalty = settings.real("decode.coverage_penalty"),
          .repetition_penalty = settings.real("decode.repetition_penalty"),
          .no_repeat_ngram = settings.optional_integer("decode.no_repeat_ngram").value_or(0),
          .min_length = settings.integer("decode.min_length"),
          .stops_early = settings.boolean("decode.early_stopping")};
}

}  // namespace zoo::nmt

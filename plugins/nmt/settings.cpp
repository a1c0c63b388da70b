#include "plugins/nmt/settings.h"

#include "plugins/common/settings.h"
#include "plugins/nmt/corpora/settings.h"
#include "plugins/nmt/documents/settings.h"
#include "plugins/nmt/glossary/settings.h"
#include "plugins/nmt/judge/settings.h"
#include "plugins/nmt/references.h"
#include "plugins/nmt/writers.h"
#include "zoo/text.h"
#include "zoo/vocabulary_extender.h"

namespace zoo::nmt {
namespace {

using namespace common;

/// `rates` is the range of optimizer.lr that `zoo tune` searches.
Preset preset(const char* name, const char* summary, SettingValues values, const char* rates) {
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
           {"trainer.batch_tokens", "200"}},
          std::nullopt,
          {{"optimizer.lr.log", rates}, {"model.dropout.uniform", "0.05,0.35"}}};
}

struct HubWeights {
  const char* source;
  std::vector<std::string> languages;
  const char* licence;
  std::uint64_t bytes;
};

/// A name for a model on the hub, with a recipe for fine-tuning it.
Preset pretrained(const char* name, const char* summary, const HubWeights& weights, SettingValues values,
                  const char* rates) {
  values.insert({{"trainer.init_from", weights.source},
                 {"trainer.batch_tokens", "2000"},
                 {"trainer.max_epochs", "3"},
                 {"trainer.valid_every", "1000"},
                 {"trainer.valid_examples", "1000"},
                 {"optimizer.schedule", "linear"},
                 {"optimizer.warmup_steps", "50"}});
  Preset result = preset(name, summary, std::move(values), rates);
  result.languages = weights.languages;
  result.licence = weights.licence;
  result.download_bytes = weights.bytes;
  result.search["model.dropout.uniform"] = "0,0.2";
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

/// In the order in which the predictor fills them.
records::Schema result_fields() {
  using records::Field;
  using records::Type;
  return {{"text"},
          {"score", Type::Real},
          Field::list("tokens", Type::Integer),
          Field::list("n_best", {{"text"}, {"score", Type::Real}}),
          Field::list("flags", Type::Text)};
}

}  // namespace

void LengthFilter::declare(const SettingBinder& bind) {
  const SettingBinder run = bind.in(Scope::Run);
  const auto limit = [](const char* key, const char* help) {
    return Setting::integer(key, "250", help).at_least(1).or_word("none");
  };
  run(max_source, limit("data.max_source_length", "Leave out training pairs with more source tokens."));
  run(max_target, limit("data.max_target_length", "Leave out training pairs with more target tokens."));
  run(max_ratio,
      real_or("none", "data.max_ratio", "Leave out training pairs with one side this many times the other.")
          .above(1));
}

void VocabularySettings::declare(const SettingBinder& bind) {
  const SettingBinder run = bind.in(Scope::Run);
  const SettingBinder assets = bind.in(Scope::Assets);
  run(source_file, Setting::path("vocab.source",
                                 "A SentencePiece model or a token list, in place of a learnt vocabulary."));
  run(target_file,
      Setting::path("vocab.target", "The same for the target, if it is not to share the source's."));
  run(added, count_or("none", VocabularyExtender::key,
                      "The most tokens to add to trainer.init_from's vocabulary, from vocab.source and "
                      "vocab.target, or else from the training data.")
                 .only_with("trainer.init_from"));
  assets(size, vocabulary_size());
  assets(method, Setting::choice("vocab.method", {"bpe", "unigram", "char"}, "How tokens are learnt."));
  assets(is_joint, Setting::boolean("vocab.joint", true,
                                    "Without vocab.target, use the source's vocabulary for the target too."));
}

void ModelSettings::declare(const SettingBinder& bind) {
  using enum transformer::Activation;
  using enum transformer::Positions;
  using enum transformer::Tying;
  transformer::LayerConfig& layer = network.layer;
  const SettingBinder shape = bind.in(Scope::Architecture);
  shape(network.encoder_layers, dimension("model.encoder_layers", {"6", 256}, "Encoder layers."));
  shape(network.decoder_layers, dimension("model.decoder_layers", {"6", 256}, "Decoder layers."));
  bind_transformer(
      bind, bind, layer,
      {.width = {"512", 65536}, .heads = {"8", 1024}, .feed_forward = {"2048", 1 << 20}, .dropout = "0.1"});
  shape(layer.head_size,
        count_or("auto", "model.head_size", "Size of each head; auto shares model.width among them.")
            .at_most(65536));
  shape.choice(layer.activation, "model.activation",
               {{"relu", Relu}, {"gelu", Gelu}, {"swish", Swish}, {"tanh_gelu", TanhGelu}},
               "In the feed-forward layers.");
  shape(layer.is_gated,
        Setting::boolean("model.gated", false, "Multiply that activation by a second projection."));
  shape.choice(layer.is_rms_norm, "model.norm_kind", {{"layer", false}, {"rms", true}},
               "A layer norm, or one that neither centres nor shifts.");
  shape(layer.norm_epsilon,
        Setting::real("model.norm_epsilon", "1e-5", "Added to the variance in it.").above(0));
  shape.choice(layer.is_pre_norm, "model.norm", {{"pre", true}, {"post", false}},
               "Layer norm before each block, or after its sum.");
  shape.choice(layer.positions, "model.positions",
               {{"sinusoidal", Sinusoids},
                {"relative", Relative},
                {"buckets", Buckets},
                {"learnt", Learnt},
                {"fairseq", FairseqSinusoids}},
               "How the order of tokens is known; buckets are T5's, and fairseq is M2M100's sinusoids.");
  shape(max_positions, dimension("model.max_positions", {"1024", 65536}, "The most tokens on either side.")
                           .at_least(16)
                           .only_with("model.positions", {"learnt"}));
  shape(layer.scales_embedding,
        Setting::boolean("model.scale_embedding", true, "Multiply embeddings by the root of the width."));
  shape(layer.norms_embedding,
        Setting::boolean("model.embedding_norm", false, "A norm after the embeddings, as in BART."));
  shape(layer.max_distance,
        dimension("model.max_distance", {"20", 1024}, "Relative positions are clipped at this.")
            .only_with("model.positions", {"relative", "buckets"}));
  shape(layer.buckets, dimension("model.buckets", {"32", 1024}, "Ranges of distance that each get a bias.")
                           .at_least(4)
                           .only_with("model.positions", {"buckets"}));
  shape.choice(tying, "model.tie", {{"auto", std::nullopt}, {"all", All}, {"output", Output}, {"none", None}},
               "Embeddings that share the output matrix: both, the target's or none; auto ties all it can.");
  bind(layer.attention_dropout, share("model.attention_dropout", "0.1", "Dropout on attention weights."));
  bind(layer.feed_forward_dropout,
       share("model.feed_forward_dropout", "0.1", "Dropout inside the feed-forward layers."));
  bind(label_smoothing, common::label_smoothing("0.1"));
}

void DecodeSettings::declare(const SettingBinder& bind) {
  using enum Protection;
  const SettingBinder decode = bind.in(Scope::Inference);
  const auto amount = [](const char* key, const char* help) {
    return Setting::real(key, "0", help).at_least(0);
  };
  bind_search(decode, options, {.beam_size = "4", .length_penalty = "1"});
  decode(options.length_offset,
         amount("decode.length_offset", "Added to that length; 5 gives OpenNMT's and GNMT's penalty."));
  decode(options.n_best,
         Setting::integer("decode.n_best", "1", "Translations written for each line, separated by tabs.")
             .at_least(1));
  decode(writes_scores,
         Setting::boolean("decode.scores", false, "Write each translation as 'score ||| text'."));
  decode(options.stops_early, Setting::boolean("decode.early_stopping", false,
                                               "End the search as soon as a beam of hypotheses has ended."));
  decode(options.coverage_penalty,
         amount("decode.coverage_penalty", "Weight of the penalty for source tokens without attention."));
  decode(options.repetition_penalty, Setting::real("decode.repetition_penalty", "1",
                                                   "Multiplies the log-probability of a token used before.")
                                         .above(0));
  decode(options.no_repeat_ngram,
         count_or("none", "decode.no_repeat_ngram", "No run of this many tokens comes twice."));
  decode(options.min_length,
         Setting::integer("decode.min_length", "1", "The fewest tokens in a sentence's translation.")
             .at_least(0));
  decode(max_length, count_or("none", "decode.max_length", "The most tokens in a sentence's translation."));
  decode(max_ratio,
         Setting::real("decode.max_ratio", "3", "Nor more than 10 and this many for each source token.")
             .above(0)
             .at_most(100));
  const auto mark = [](const char* absent, const char* key, const char* help) {
    Setting setting = text_or(absent, key, help);
    setting.role = Setting::Role::Examples;
    return setting;
  };
  decode(prefix, mark("auto", "decode.prefix",
                      "Goes before each source, in training too: T5's task or Marian's >>language<<; "
                      "none, or auto for the model's own."));
  decode(source_language, mark("none", "decode.source_language",
                               "For M2M100 (as en) and NLLB (as eng_Latn), in training too."));
  decode(target_language, mark("none", "decode.target_language", "The same for the target, and for MADLAD."));
  decode.choice(protection, "decode.protect", {{"all", All}, {"characters", Characters}, {"none", None}},
                "Carry placeholders and unknown characters through, or only the latter; none gives the "
                "model's own output, unmended.");
  decode.choice(always_splits, "decode.split", {{"sentences", true}, {"long", false}},
                "Translate every line sentence by sentence, or only long ones.");
  decode(max_input, count_or("auto", "decode.max_input",
                             "Tokens beyond which text is split; auto is the longest seen in training.")
                        .at_least(2));
}

FamilySpec family_spec() {
  return {.name = "nmt",
          .inputs = {{"source",
                      "Raw text, one segment on each line; or a document, or a corpus with both sides."},
                     {"target", "Its translation, line by line.", InputSpec::Need::OptionalLabels},
                     scored_input()},
          .settings =
              declarations_of<CorpusSettings, ReferenceSettings, LengthFilter, VocabularySettings,
                              ModelSettings, DecodeSettings, TermSettings, DocumentSettings, JudgeSettings>(),
          .outputs = {"token_loss", "token_correct", "hypothesis", "reference"},
          .cost_unit = CostUnit::Tokens,
          .weighs_corpora = true,
          .has_int8 = true,
          .formats = output_formats(),
          .results = result_fields(),
          .has_cpu_bf16 = true,
          .task = "translation"};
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
              {"optimizer.warmup_steps", "400"}},
             "0.001,0.008"),
      preset("nmt.transformer_base", "The base Transformer, with OpenNMT-tf's recipe for millions of pairs",
             large_corpus_recipe({{"optimizer.lr", "0.000988"}}), "0.0004,0.002"),
      preset("nmt.transformer_big", "The big Transformer, with OpenNMT-tf's recipe for millions of pairs",
             large_corpus_recipe({{"model.width", "1024"},
                                  {"model.heads", "16"},
                                  {"model.feed_forward", "4096"},
                                  {"optimizer.lr", "0.000699"}}),
             "0.0003,0.0015"),
      pretrained("nmt.t5_small", "Pretrained: T5 small, from English to German, French or Romanian",
                 {"hf:google-t5/t5-small@df1b051c49625cf57a3d0d8d3863ed4d13564fe4",
                  {"en", "de", "fr", "ro"},
                  "apache-2.0",
                  244'227'742},
                 {{"model.positions", "buckets"},
                  {"model.max_distance", "128"},
                  {"model.norm_kind", "rms"},
                  {"optimizer.lr", "0.0001"}},
                 "0.00003,0.001"),
      pretrained("nmt.opus_mt_en_de", "Pretrained: OPUS-MT's Marian model from English to German",
                 {"hf:Helsinki-NLP/opus-mt-en-de@6183067f769a302e3861815543b9f312c71b0ca4",
                  {"en", "de"},
                  "cc-by-4.0",
                  300'000'000},
                 {{"model.norm", "post"}, {"model.activation", "swish"}, {"optimizer.lr", "0.00003"}},
                 "0.00001,0.0002"),
  };
}

void check_settings(const Settings& settings, Problems& problems) {
  check_corpus_settings(settings, problems);
  check_references(settings, problems);
  check_term_settings(settings, problems);
  const auto decode = read_settings<DecodeSettings>(settings);
  const auto require_at_most = [&](const char* key, std::int64_t value, const char* limit_key,
                                   std::int64_t limit) {
    if (value <= limit) return;
    problems.add(cat(settings.locate(key), ": cannot be more than ", limit_key, " (", limit, ")."));
  };
  require_at_most("decode.n_best", decode.options.n_best, "decode.beam_size", decode.options.beam_size);
  require_at_most("decode.min_length", decode.options.min_length, "decode.max_length",
                  decode.max_length.value_or(INT64_MAX));
  const transformer::LayerConfig layer = read_settings<ModelSettings>(settings).network.layer;
  if (layer.positions == transformer::Positions::Buckets && layer.max_distance <= layer.buckets / 2) {
    problems.add(settings.locate("model.max_distance") + ": must be over half of model.buckets.");
  }
  if (layer.head_size == 0 && layer.width % layer.heads != 0) {
    problems.add(cat(settings.locate("model.width"), ": ", layer.width, " cannot be shared among ",
                     layer.heads, " heads. Make it a multiple of model.heads."));
  }
  const auto vocabulary = read_settings<VocabularySettings>(settings);
  if (!vocabulary.source_file || (!vocabulary.target_file && !vocabulary.is_joint)) return;
  for (const char* key : {"vocab.size", "vocab.method"}) {
    const auto& [setting, values, origin] = settings.entry(key);
    if (!origin.is_users() || values.empty() || values[0] == setting.default_value) continue;
    problems.add(
        cat(settings.locate(key), ": has no effect on the vocabulary that vocab.source gives. Remove one."));
  }
}

}  // namespace zoo::nmt

#include <algorithm>
#include <array>

#include "plugins/nmt/import/import.h"
#include "zoo/family.h"
#include "zoo/log.h"

namespace zoo::nmt {
namespace {

const char* const tool = "OpenNMT-tf";

void import_model_type(ForeignSettings& settings, const std::string& key) {
  std::vector<std::string> names{"Transformer", "TransformerTiny", "TransformerRelative"};
  for (const char* size : {"Base", "Big"}) {
    for (const char* variant : {"", "Relative", "SharedEmbeddings"}) {
      names.push_back(cat("Transformer", size, variant));
    }
  }
  const std::optional<Assignment> type = settings.take(Setting::choice(key, names, ""));
  const std::string name = type ? type->values[0] : "";
  if (type && !settings.model.empty()) {
    settings.refuse(*type, cat("the model is already named as ", settings.model, ". Keep one."));
    return;
  }
  if (settings.model.empty()) {
    settings.model = name.starts_with("TransformerBig") ? "nmt.transformer_big" : "nmt.transformer_base";
    if (!type && !settings.has_problems() && !settings.has("trainer.init_from")) {
      inform("No model type is given, so it is ", settings.model, '.');
    }
  }
  if (!type) return;
  settings.set_default("model.tie", {name.ends_with("SharedEmbeddings") ? "all" : "none"}, *type);
  if (name.ends_with("Relative")) settings.set_default("model.positions", {"relative"}, *type);
  if (name != "TransformerTiny") return;
  for (const auto& [size, value] : SettingValues{{"encoder_layers", "2"},
                                                 {"decoder_layers", "2"},
                                                 {"width", "64"},
                                                 {"heads", "2"},
                                                 {"feed_forward", "64"}}) {
    settings.set_default("model." + size, {value}, *type);
  }
}

void import_search(const OpenNmtConfig& config) {
  ForeignSettings& settings = config.settings;
  const std::string params = config.blocks + "params.";
  if (config.auto_config) settings.set_default("decode.length_penalty", {"0"}, *config.auto_config);
  if (const auto penalty = settings.take(params + "length_penalty")) {
    settings.set("decode.length_penalty", penalty->values, *penalty);
    settings.set_default("decode.length_offset", {"5"}, *penalty);
  }
  settings.rename(params + "beam_width", "decode.beam_size");
  settings.rename(params + "num_hypotheses", "decode.n_best");
  settings.rename(params + "coverage_penalty", "decode.coverage_penalty");
  settings.rename(params + "minimum_decoding_length", "decode.min_length");
  settings.rename(params + "maximum_decoding_length", "decode.max_length");
  const char* const by_search = "decoding is by search, without sampling or noise.";
  refuse_unless(settings, params + "sampling_topk", "1", by_search);
  settings.refuse(params + "decoding_noise", cat(by_search, " Remove it to do without."));
  for (const char* key : {"sampling_temperature", "decoding_subword_token"}) {
    settings.leave_out(params + key, by_search);
  }
  settings.leave_out(params + "replace_unknown_target", "unknown words of the source are always copied.");

  const std::string infer = config.blocks + "infer.";
  settings.rename(infer + "n_best", "decode.n_best");
  settings.rename(infer + "with_scores", "decode.scores");
  settings.refuse(infer + "with_alignments", "alignments are not written. Remove it to do without.");
  for (const char* key : {"batch_size", "batch_type", "length_bucket_width", "bucket_width"}) {
    settings.leave_out(infer + key, "give zoo predict --batch-size; results do not depend on it.");
  }
}

/// zoo's name for one of OpenNMT-tf's scorers, if it has that metric.
std::optional<std::string> metric_for(const std::string& scorer) {
  const std::string name = fold(scorer);
  if (name == "sacrebleu") return "bleu";
  const std::array<std::string_view, 7> same{"bleu", "chrf", "chrf++", "ter", "wer", "loss", "perplexity"};
  return std::ranges::count(same, name) > 0 ? std::optional(name) : std::nullopt;
}

void import_evaluation(const OpenNmtConfig& config) {
  ForeignSettings& settings = config.settings;
  const std::string eval = config.blocks + "eval.";
  settings.rename(eval + "steps", "trainer.valid_every");
  for (const char* key : {"external_evaluators", "scorers"}) {
    const auto scorers = settings.take(eval + key);
    if (!scorers) continue;
    std::vector<std::string> metrics;
    for (const std::string& scorer : scorers->values) {
      if (const auto metric = metric_for(scorer)) {
        metrics.push_back(*metric);
      } else {
        warn(scorers->locate(), ": there is no metric ", quote(scorer), ", so it is not reported.");
      }
    }
    metrics.emplace_back("perplexity");
    settings.set("trainer.metrics", metrics, *scorers);
  }
  // One metric serves both purposes here, and stopping matters more.
  for (const char* key : {"export_on_best", "early_stopping.metric"}) {
    if (const auto metric = settings.take(Setting::text(eval + key, "", ""))) {
      settings.set("trainer.monitor", {metric_for(metric->values[0]).value_or(metric->values[0])}, *metric);
    }
  }
  settings.rename(eval + "early_stopping.steps", "trainer.patience");
  settings.leave_out(eval + "early_stopping.min_improvement", "any improvement counts.");
  for (const char* key : {"batch_size", "batch_type", "length_bucket_width"}) {
    settings.leave_out(eval + key, "validation fits its batches to memory.");
  }
  for (const char* key : {"export_format", "max_exports_to_keep"}) {
    settings.leave_out(eval + key, "RUN/best is the model to serve.");
  }
  settings.leave_out(eval + "save_eval_predictions",
                     "the log shows samples, and zoo predict writes them all.");
}

/// Whether a key of the section `data` looks like OpenNMT-tf's, and not like zoo's.
bool is_their_data(const std::string& name) {
  return name.ends_with("file") || name.ends_with("files") || name.starts_with("source_") ||
         name.starts_with("target_") || name.starts_with("train_") || name.starts_with("eval_");
}

void import_data(ForeignSettings& settings) {
  settings.rename("data.train_features_file", "data.train.source");
  settings.rename("data.train_labels_file", "data.train.target");
  settings.rename("data.eval_features_file", "data.valid.source");
  settings.rename("data.eval_labels_file", "data.valid.target");
  settings.rename("data.train_files_weights", "data.weights");
  for (const std::string side : {"source", "target"}) {
    if (const auto file = settings.take(cat("data.", side, "_tokenization"))) {
      settings.refuse(
          *file, "tokenizer options in a file of their own are not read. Write them here, as a section.");
    }
    auto vocabulary = settings.take(cat("data.", side, "_words_vocabulary"));
    if (auto newer = settings.take(cat("data.", side, "_vocabulary"))) vocabulary = std::move(newer);
    import_vocabulary(settings, side, vocabulary, cat("data.", side, "_tokenization"));
    settings.refuse(cat("data.", side, "_embedding"),
                    "pretrained embeddings cannot be loaded. Remove it, or use trainer.init_from.");
    settings.leave_out(cat("data.", side, "_sequence_controls"), "every sequence gets an end token.");
  }
  for (const char* key : {"data.train_alignments", "data.example_weights"}) {
    settings.refuse(key, "there is no such loss here. Remove it to train without.");
  }
  settings.leave_out("data.export_vocabulary_assets", "the model always holds its vocabularies.");
  // Whatever else is in this section is judged as zoo's own, but a slip in one of the above gets its hint.
  for (const std::string& name : settings.children("data")) {
    if (is_their_data(name)) settings.refuse_rest("data." + name, tool);
  }
}

bool has_opennmt_keys(const ForeignSettings& settings) {
  const std::array marks{"model_dir",
                         "auto_config",
                         "model_type",
                         "params",
                         "data.train_features_file",
                         "data.train_labels_file",
                         "data.source_vocabulary",
                         "data.target_vocabulary",
                         "data.eval_features_file"};
  return std::ranges::any_of(marks, [&](const char* key) { return settings.has(key); });
}

std::optional<Assignment> take_auto_config(ForeignSettings& settings, const std::string& key) {
  const std::optional<Assignment> given = settings.take(Setting::boolean(key, false, ""));
  return given && given->values[0] == "false" ? std::nullopt : given;
}

/// Removes a key or a section, without a word.
void pass_over(ForeignSettings& settings, const std::string& key) {
  settings.take(key);
  for (const std::string& name : settings.children(key)) pass_over(settings, cat(key, '.', name));
}

}  // namespace

void refuse_unless(ForeignSettings& settings, const std::string& key, const std::string& neutral,
                   const std::string& reason) {
  const std::optional<Assignment> given = settings.take(key);
  if (!given) return;
  const std::string value = fold(join(given->values));
  if (value != neutral && value != neutral + ".0") {
    settings.refuse(*given, reason + " Remove it to do without.");
  }
}

void import_vocabulary(ForeignSettings& settings, const std::string& side,
                       const std::optional<Assignment>& vocabulary, const std::string& tokenization) {
  const auto take_option = [&](const char* name) {
    const auto nested = settings.take(cat(tokenization, ".params.", name));
    const auto plain = settings.take(cat(tokenization, '.', name));
    return nested ? nested : plain;
  };
  const auto mode = take_option("mode");
  const auto type = settings.take(tokenization + ".type");
  const auto codes = take_option("bpe_model_path");
  auto pieces = take_option("sp_model_path");
  if (auto model = take_option("model")) pieces = std::move(model);

  const auto& splitter = mode ? mode : type;
  if (pieces) {
    settings.set("vocab." + side, pieces->values, *pieces);
    if (vocabulary) {
      warn(vocabulary->locate(), ": has no effect, since the SentencePiece model is its own vocabulary.");
    }
  } else if (codes ||
             (splitter && join(splitter->values) != "space" && join(splitter->values) != "SpaceTokenizer")) {
    warn(codes ? codes->locate() : splitter->locate(),
         ": this tokenizer is not built in, so a SentencePiece vocabulary is learnt from the raw text in ",
         "place of it", vocabulary ? cat(" and of ", vocabulary->key) : "", '.');
    if (vocabulary) settings.existing_path(*vocabulary);
  } else if (vocabulary) {
    settings.set("vocab." + side, vocabulary->values, *vocabulary);
    if (side == "source") settings.set_default("vocab.joint", {"false"}, *vocabulary);
  }
  for (const std::string& section : {tokenization + ".params", tokenization}) {
    refuse_unless(settings, section + ".case_feature", "false", "words have no features here.");
    for (const std::string& option : settings.children(section)) {
      settings.leave_out(cat(section, '.', option), "the OpenNMT Tokenizer is not used.");
    }
  }
}

void import_model_and_blocks(ForeignSettings& settings, const std::string& options,
                             const std::string& blocks) {
  const OpenNmtConfig config{settings, blocks, take_auto_config(settings, options + "auto_config")};
  import_model_type(settings, options + "model_type");
  import_training(config);
  import_search(config);
  import_evaluation(config);
  settings.leave_out(blocks + "score", "use zoo eval.");
  for (const char* block : {"params", "train", "eval", "infer"}) settings.refuse_rest(blocks + block, tool);
}

bool import_opennmt(ForeignSettings& settings) {
  const bool is_named = settings.model.starts_with("nmt.") && (!settings.children("train").empty() ||
                                                               settings.has("infer") || settings.has("eval"));
  if (!is_named && !has_opennmt_keys(settings)) return false;
  settings.run = settings.take("model_dir");
  import_data(settings);
  settings.leave_out("with_eval", "training always validates.");
  settings.refuse("num_gpus", "zoo trains on one device; see --device.");
  import_model_and_blocks(settings, "", "");
  return true;
}

bool import_opennmt_inference(ForeignSettings& settings) {
  if (!has_opennmt_keys(settings) && !settings.has("infer")) return false;
  settings.run = settings.take("model_dir");
  import_search({settings, "", take_auto_config(settings, "auto_config")});

  // One file serves all of OpenNMT-tf's commands. The rest of it has made the model what it is.
  for (const char* key :
       {"model_type", "train", "eval", "score", "data.example_weights", "data.export_vocabulary_assets"}) {
    pass_over(settings, key);
  }
  for (const std::string& name : settings.children("data")) {
    if (is_their_data(name)) pass_over(settings, "data." + name);
  }
  for (const std::string& name : split(
           "optimizer optimizer_params learning_rate decay_type decay_params decay_step_duration "
           "start_decay_steps minimum_learning_rate weight_decay regularization dropout label_smoothing "
           "average_loss_in_time freeze_layers guided_alignment_type guided_alignment_weight "
           "contrastive_learning max_margin_eta scheduled_sampling_type scheduled_sampling_read_probability "
           "scheduled_sampling_k",
           ' ')) {
    pass_over(settings, "params." + name);
  }
  for (const char* block : {"params", "infer"}) settings.refuse_rest(block, tool);
  return true;
}

}  // namespace zoo::nmt

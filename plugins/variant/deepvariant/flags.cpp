#include "plugins/variant/deepvariant/flags.h"

#include <algorithm>
#include <cmath>

#include "plugins/variant/deepvariant/shards.h"
#include "plugins/variant/settings.h"
#include "zoo/text.h"

namespace zoo::variant {
namespace {

const std::string zoo_command =
    "zoo train variant.inception_v3 --config.train_dataset_pbtxt TRAIN.pbtxt --config.tune_dataset_pbtxt "
    "TUNE.pbtxt --experiment_dir RUN";

void answer_launcher_flags(ForeignSettings& settings) {
  if (const auto config = settings.take("config")) {
    settings.refuse(*config, cat("zoo runs no Python, so ", quote(join(config->values)),
                                 " cannot be read; variant.inception_v3 has the values of ",
                                 "dv_config.py:wgs. Keep the --config.NAME flags, and use: ", zoo_command));
  }
  settings.refuse("strategy",
                  "there are no TensorFlow strategies here. Leave it out; --device and --threads say where "
                  "zoo train computes.");
  settings.refuse("debug",
                  "to check the settings, use: zoo train ... --dry-run. For a short trial, use: zoo train "
                  "... --trainer.max_steps 10");
}

bool is_tensorflow_checkpoint(const std::filesystem::path& path) {
  std::error_code ignored;
  const auto has = [&](const std::filesystem::path& file) { return std::filesystem::exists(file, ignored); };
  if (has(path / "manifest.json") || has(path / "best")) return false;
  return has(path.native() + ".index") || has(path / "saved_model.pb") || has(path / "checkpoint") ||
         path.extension() == ".h5" || path.filename().native().find("ckpt") != std::string::npos ||
         path.native().starts_with("gs:");
}

void import_start(ForeignSettings& settings) {
  const auto start = settings.take("config.init_checkpoint");
  if (!start || join(start->values).empty()) return;
  if (is_tensorflow_checkpoint(start->base / start->values[0])) {
    settings.refuse(*start,
                    "zoo cannot read TensorFlow checkpoints. Leave it out to train from scratch, or "
                    "fine-tune a zoo model on reads: "
                    "zoo train variant.cnn --trainer.init_from variant.cnn --data.train.reads X.bam "
                    "--data.train.reference REF.fa "
                    "--data.train.truth TRUTH.vcf.gz --data.train.confident CONFIDENT.bed -o RUN");
  } else {
    settings.set("trainer.init_from", start->values, *start);
  }
}

void import_limits(ForeignSettings& settings) {
  if (const auto epochs = settings.take("config.num_epochs")) {
    if (join(epochs->values) == "0") {
      settings.refuse(*epochs,
                      "0 epochs would train nothing. Give 1 or more; to score a model as it is, use: zoo "
                      "eval MODEL --examples TUNE.pbtxt");
    } else {
      settings.set("trainer.max_epochs", epochs->values, *epochs);
    }
  }
  if (const auto count = settings.take("config.num_validation_examples")) {
    settings.set("trainer.valid_examples",
                 join(count->values) == "0" ? std::vector<std::string>{"all"} : count->values, *count);
  }
  if (const auto metric = settings.take(Setting::text("config.best_checkpoint_metric", "", ""))) {
    std::string name = metric->values[0];
    if (name.starts_with("tune/")) name.erase(0, 5);
    // Keras counts only the probabilities above a half.
    if (name == "precision" || name == "recall") name.insert(0, "sure_");
    settings.set("trainer.monitor", {name}, *metric);
  }
}

/// DeepVariant counts its decay in epochs, and zoo in updates.
void import_decay(ForeignSettings& settings, const std::optional<Assignment>& train) {
  const auto rate = settings.take("config.learning_rate_decay_rate");
  const auto epochs =
      settings.take(Setting::real("config.learning_rate_num_epochs_per_decay", "", "").above(0));
  if (!rate && !epochs) return;
  const Assignment& cause = epochs ? *epochs : *rate;
  const auto path = train && !train->values.empty() ? train->base / train->values[0] : "";
  auto batch = settings.value_of("trainer.batch_size");
  for (const Preset& preset : presets()) {
    if (!batch && preset.name == settings.model) batch = preset.values.at("trainer.batch_size");
  }
  const auto examples =
      std::filesystem::is_regular_file(path) ? Shards({path, path}).stated_count : std::nullopt;
  if (!examples || !batch) {
    settings.refuse(cause,
                    "needs a --config.train_dataset_pbtxt with num_examples, to turn "
                    "epochs into updates. "
                    "Or give --optimizer.schedule step with --optimizer.decay_steps.");
    return;
  }
  const double per_epoch =
      std::ceil(static_cast<double>(*examples) / std::max(std::strtod(batch->c_str(), nullptr), 1.0));
  settings.set("optimizer.schedule", {"step"}, cause);
  settings.set("optimizer.decay_rate", rate ? rate->values : std::vector<std::string>{"0.9999"},
               rate.value_or(cause));
  settings.set("optimizer.decay_steps",
               {cat(std::max(std::llround(per_epoch * (epochs ? std::stod(epochs->values[0]) : 2.25)), 1LL))},
               cause);
}

void import_averaging(ForeignSettings& settings) {
  const auto is_on = settings.take(Setting::boolean("config.use_ema", true, ""));
  if (is_on) settings.set("trainer.ema", {is_on->values[0] == "true" ? "0.99" : "none"}, *is_on);
  if (is_on && is_on->values[0] == "false") {
    settings.refuse("config.ema_momentum", "has no effect while config.use_ema is false.");
  }
  settings.rename("config.ema_momentum", "trainer.ema");
}

}  // namespace

void import_deepvariant(ForeignSettings& settings) {
  const auto config = settings.children("config");
  if (config.empty() && !settings.has("experiment_dir") && !settings.model.starts_with("variant.")) return;
  if (settings.model.empty() && !config.empty() &&
      (settings.has("config.train_dataset_pbtxt") || settings.has("experiment_dir"))) {
    settings.model = "variant.inception_v3";
  }
  if (settings.has("experiment_dir")) settings.run = settings.take("experiment_dir");
  answer_launcher_flags(settings);

  const auto train = settings.take("config.train_dataset_pbtxt");
  if (train) settings.set("data.train.examples", train->values, *train);
  for (const auto& [theirs, ours] : SettingValues{{"tune_dataset_pbtxt", "data.valid.examples"},
                                                  {"batch_size", "trainer.batch_size"},
                                                  {"learning_rate", "optimizer.lr"},
                                                  {"warmup_steps", "optimizer.warmup_steps"},
                                                  {"optimizer", "optimizer.name"},
                                                  {"momentum", "optimizer.momentum"},
                                                  {"rho", "optimizer.rho"},
                                                  {"epsilon", "optimizer.eps"},
                                                  {"beta_1", "optimizer.beta1"},
                                                  {"beta_2", "optimizer.beta2"},
                                                  {"label_smoothing", "model.label_smoothing"},
                                                  {"backbone_dropout_rate", "model.dropout"},
                                                  {"class_weights", "data.class_weights"},
                                                  {"tune_every_steps", "trainer.valid_every"},
                                                  {"log_every_steps", "trainer.log_every"},
                                                  {"early_stopping_patience", "trainer.patience"}}) {
    settings.rename("config." + theirs, ours);
  }
  const bool is_decoupled = settings.model == "variant.cnn" && !settings.value_of("optimizer.name");
  settings.rename("config.weight_decay", is_decoupled ? "optimizer.weight_decay" : "optimizer.l2");
  import_start(settings);
  import_limits(settings);
  import_decay(settings, train);
  import_averaging(settings);
  settings.leave_out("config.shuffle_buffer_elements",
                     "all examples are shuffled in every epoch, so they need no shuffling beforehand.");
  for (const char* key : {"steps_per_iter", "prefetch_buffer_bytes", "input_read_threads"}) {
    settings.leave_out(cat("config.", key), "it tunes TensorFlow's input pipeline.");
  }
  settings.refuse_rest("config", "DeepVariant that zoo knows");
}

}  // namespace zoo::variant

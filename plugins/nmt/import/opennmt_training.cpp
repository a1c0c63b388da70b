#include <cmath>
#include <iomanip>

#include "plugins/nmt/import/import.h"
#include "plugins/nmt/settings.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

double number_or(const std::optional<Assignment>& given, double otherwise) {
  return given ? std::stod(given->values[0]) : otherwise;
}

/// Of several values that decide a setting together, the one whose source has the last word. auto_config has
/// the first, wherever it stands.
std::optional<Assignment> latest_of(std::optional<Assignment> auto_config,
                                    std::initializer_list<std::optional<Assignment>> causes) {
  std::optional<Assignment> latest = std::move(auto_config);
  if (latest) latest->origin.layer = 0;
  for (const std::optional<Assignment>& cause : causes) {
    if (cause && (!latest || cause->origin.layer > latest->origin.layer)) latest = cause;
  }
  return latest;
}

double model_width(const ForeignSettings& settings) {
  if (const auto width = settings.value_of("model.width")) {
    return std::max(std::strtod(width->c_str(), nullptr), 1.0);
  }
  for (const Preset& preset : presets()) {
    if (preset.name == settings.model && preset.values.contains("model.width")) {
      return std::stod(preset.values.at("model.width"));
    }
  }
  return 512;
}

void import_optimizer(const OpenNmtConfig& config) {
  ForeignSettings& settings = config.settings;
  const std::string params = config.blocks + "params.";
  const auto name = settings.take(
      Setting::choice(params + "optimizer", {"Adam", "LazyAdam", "AdamW", "SGD", "RMSprop"}, ""));
  if (name) {
    const std::string rule = name->values[0] == "LazyAdam" ? "adam" : fold(name->values[0]);
    settings.set("optimizer.name", {rule}, *name);
    if (rule == "sgd" || rule == "rmsprop") settings.set_default("optimizer.momentum", {"0"}, *name);
  }
  for (const auto& [theirs, ours] : SettingValues{{"beta_1", "beta1"},
                                                  {"beta_2", "beta2"},
                                                  {"epsilon", "eps"},
                                                  {"momentum", "momentum"},
                                                  {"rho", "rho"},
                                                  {"global_clipnorm", "clip_norm"}}) {
    settings.rename(cat(params, "optimizer_params.", theirs), "optimizer." + ours);
  }
  settings.refuse(params + "optimizer_params.clipnorm",
                  "each weight's gradient cannot be clipped by itself. Use global_clipnorm.");
  for (const char* key : {"weight_decay", "optimizer_params.weight_decay", "regularization"}) {
    settings.refuse(params + key,
                    "its scale differs here. Give optimizer.weight_decay or optimizer.l2 in its place.");
  }
}

void import_schedule(const OpenNmtConfig& config) {
  ForeignSettings& settings = config.settings;
  const std::string params = config.blocks + "params.";
  const auto take_count = [&](const char* key) {
    return settings.take(Setting::integer(params + key, "", "").at_least(1));
  };
  const auto rate = settings.take(Setting::real(params + "learning_rate", "", "").above(0));
  const bool is_decay_off = settings.has(params + "decay_type");
  const auto type =
      settings.take(Setting::choice(params + "decay_type", {"NoamDecay", "InvSqrtDecay", "RsqrtDecay"}, ""));
  const auto warmup = take_count("decay_params.warmup_steps");
  const auto width = take_count("decay_params.model_dim");
  for (const auto& [key, neutral] : SettingValues{{"decay_params.initial_learning_rate", "0"},
                                                  {"start_decay_steps", "0"},
                                                  {"minimum_learning_rate", "0"},
                                                  {"decay_step_duration", "1"}}) {
    refuse_unless(settings, params + key, neutral,
                  "the rate rises from 0 at the first step, and then falls at every step, without a floor.");
  }
  const auto cause = latest_of(config.auto_config, {rate, type, warmup, width});
  if (!cause) return;

  if (!type && (is_decay_off || !config.auto_config)) {
    if (warmup || width) {
      settings.refuse(warmup ? *warmup : *cause, "has no effect without decay_type or auto_config.");
    }
    settings.set("optimizer.schedule", {"constant"}, *cause);
    settings.set("optimizer.warmup_steps", {"0"}, *cause);
    if (rate) settings.set("optimizer.lr", rate->values, *rate);
    return;
  }
  const std::string decay = type ? type->values[0] : "NoamDecay";
  const double steps = number_or(warmup, 8000);
  double peak = number_or(rate, 2);
  if (decay != "InvSqrtDecay") {
    peak /= std::sqrt(steps * (decay == "NoamDecay" ? number_or(width, model_width(settings)) : 1));
  }
  settings.set("optimizer.schedule", {"inverse_sqrt"}, *cause);
  settings.set("optimizer.warmup_steps", {cat(std::llround(steps))}, *cause);
  settings.set("optimizer.lr", {cat(std::setprecision(8), peak)}, *cause);
}

void import_batches(const OpenNmtConfig& config) {
  ForeignSettings& settings = config.settings;
  const std::string train = config.blocks + "train.";
  const bool names_effective = settings.has(train + "effective_batch_size");
  const auto type = settings.take(Setting::choice(train + "batch_type", {"examples", "tokens"}, ""));
  const auto piece = settings.take(Setting::integer(train + "batch_size", "", "").at_least(0));
  const auto whole = settings.take(Setting::integer(train + "effective_batch_size", "", "").at_least(1));
  const auto cause = latest_of(config.auto_config, {piece, whole, type});
  if (!cause) return;

  const bool is_auto = config.auto_config.has_value();
  const bool is_tokens = type ? type->values[0] == "tokens" : is_auto;
  // A size of 0 asks for the largest that fits, which is how zoo splits every batch.
  const double piece_size = number_or(piece, is_tokens ? 3072 : 0);
  const double size = number_or(whole, is_auto && is_tokens && !names_effective ? 25000 : piece_size);
  if (size == 0) {
    settings.refuse(
        *cause, "the size of an update is not given. Set train.batch_size or train.effective_batch_size.");
    return;
  }
  settings.set(is_tokens ? "trainer.batch_tokens" : "trainer.batch_size", {cat(std::llround(size))}, *cause);
  settings.set("trainer.accumulate", {cat(piece_size > 0 ? std::llround(std::ceil(size / piece_size)) : 1)},
               *cause);
}

void import_limits(const OpenNmtConfig& config) {
  ForeignSettings& settings = config.settings;
  const std::string train = config.blocks + "train.";
  settings.rename(train + "max_step", "trainer.max_steps");
  if (const auto once = settings.take(Setting::boolean(train + "single_pass", false, ""));
      once && once->values[0] == "true") {
    settings.set("trainer.max_epochs", {"1"}, *once);
  }
  for (const auto& [theirs, ours] : SettingValues{{"features", "source"}, {"labels", "target"}}) {
    const std::string key = cat("data.max_", ours, "_length");
    const std::string their_key = cat(train, "maximum_", theirs, "_length");
    // Given as null, it lifts the limit.
    if (config.auto_config) {
      settings.set_default(key, {settings.has(their_key) ? "none" : "100"}, *config.auto_config);
    }
    settings.rename(their_key, key);
  }
  if (const auto count =
          settings.take(Setting::integer(train + "average_last_checkpoints", "", "").at_least(0))) {
    const bool averages = number_or(count, 0) > 1;
    settings.set("trainer.average", {averages ? "last" : "none"}, *count);
    if (averages) settings.set("trainer.average_count", count->values, *count);
  }
  settings.rename(train + "save_checkpoints_steps", "trainer.save_every_steps");
  settings.rename(train + "keep_checkpoint_max", "trainer.keep_last");
  settings.rename(train + "save_summary_steps", "trainer.log_every");
  settings.rename(train + "moving_average_decay", "trainer.ema");
  settings.leave_out(train + "sample_buffer_size", "the whole corpus is always shuffled.");
  for (const char* key : {"length_bucket_width", "bucket_width"}) {
    settings.leave_out(train + key, "no work goes into padding.");
  }
  settings.leave_out(train + "batch_size_multiple", "batches are not rounded.");
}

}  // namespace

void import_training(const OpenNmtConfig& config) {
  ForeignSettings& settings = config.settings;
  const std::string params = config.blocks + "params.";
  import_optimizer(config);
  import_schedule(config);
  import_batches(config);
  import_limits(config);

  if (const auto dropout = settings.take(params + "dropout")) {
    for (const char* key : {"model.dropout", "model.attention_dropout", "model.feed_forward_dropout"}) {
      settings.set(key, dropout->values, *dropout);
    }
  }
  settings.rename(params + "label_smoothing", "model.label_smoothing");
  refuse_unless(settings, params + "average_loss_in_time", "true",
                "the loss is always averaged over tokens.");
  settings.refuse(params + "freeze_layers",
                  "layers have other names here. Give trainer.freeze, such as encoder.layer0.");
  for (const char* key : {"guided_alignment_type", "guided_alignment_weight", "contrastive_learning",
                          "max_margin_eta", "scheduled_sampling_type"}) {
    settings.refuse(params + key, "there is no such loss here. Remove it to train without.");
  }
}

}  // namespace zoo::nmt

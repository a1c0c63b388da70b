#include "core/settings/declarations.h"

#include "core/io/files.h"
#include "core/settings/fold_settings.h"
#include "core/settings/weight_settings.h"

namespace zoo {
namespace {

Setting count_or(const char* word, const char* key, const char* help) {
  return Setting::integer(key, word, help).at_least(1).or_word(word);
}

Setting text_or(const char* word, const char* key, const char* help) {
  return Setting::text(key, word, help).or_word(word);
}

Setting duration_or(const char* word, const char* key, const char* help) {
  return Setting::duration(key, word, help).or_word(word);
}

Setting positive_count(const char* key, const char* value, const char* help) {
  return Setting::integer(key, value, help).at_least(1);
}

Setting zero_or_more(const char* key, const char* help) {
  return Setting::integer(key, "0", help).at_least(0);
}

Setting fraction(const char* key, const char* value, const char* help) {
  return Setting::real(key, value, help).at_least(0).below(1);
}

Setting optional_amount(const char* key, const char* help) {
  return Setting::real(key, "none", help).above(0).or_word("none");
}

Setting or_text(Setting path) {
  path.may_be_text = true;
  return path;
}

Setting input_setting(const std::string& prefix, const InputSpec& input, const std::string& help) {
  Setting setting = Setting::path(prefix + input.name, help).list();
  setting.role = Setting::Role::Input;
  return input.may_be_text ? or_text(setting) : setting;
}

}  // namespace

void DataSettings::declare(const SettingBinder& bind, const FamilySpec& family) {
  const SettingBinder run = bind.in(Scope::Run);
  run(holdout, Setting::real("data.holdout", "0.1", "Share of the training data held out for validation.")
                   .above(0)
                   .below(1)
                   .only_with("data.valid." + family.inputs.at(0).name, {"none"}));
  if (!family.weighs_corpora) return;
  run(corpus_weights,
      optional_amount("data.weights", "Each training corpus's share of an epoch; none goes by their sizes.")
          .list());
}

void BatchSettings::declare(const SettingBinder& bind, CostUnit unit) {
  bind(examples,
       Setting::integer("trainer.batch_size", "32", "Examples per update.").at_least(1).or_word("none"));
  if (unit != CostUnit::None) {
    bind(cost, unit == CostUnit::Tokens
                   ? count_or("none", "trainer.batch_tokens", "Tokens per update.")
                   : optional_amount("trainer.batch_seconds", "Seconds of audio per update."));
    bind(uses_buckets,
         Setting::boolean("trainer.bucketing", true,
                          "Batch examples of like length, and count each as its batch's longest.")
             .in(Scope::Run));
  }
  bind(pieces, positive_count("trainer.accumulate", "1",
                              "Pieces that each update's batch is computed in, over all ranks."));
}

void TrainerSettings::declare(const SettingBinder& bind) {
  using enum Averaging;
  const SettingBinder run = bind.in(Scope::Run);
  bind(max_steps, count_or("none", "trainer.max_steps", "Stop after this many updates."));
  bind(max_epochs, positive_count("trainer.max_epochs", "10", "Stop after this many passes over the data.")
                       .or_word("none"));
  run(epoch_size, count_or("all", "trainer.epoch_size",
                           "Examples per epoch. The next epoch goes on with those not yet seen."));
  bind(max_seconds,
       duration_or("none", "trainer.max_time", "Finish within this time; the schedule fits itself to it."));
  bind(patience,
       count_or("none", "trainer.patience", "Stop after this many validations in a row without a new best."));
  bind(valid_every, count_or("epoch", "trainer.valid_every", "Updates between validations."));
  run(valid_examples, count_or("all", "trainer.valid_examples", "Validation examples to use."));
  bind(metrics, text_or("auto", "trainer.metrics", "Metrics to report; auto takes the task's.").list());
  run(monitor,
      text_or(
          "auto", "trainer.monitor",
          "The metric that picks best/, or loss; auto takes the first of trainer.metrics, or the task's."));
  run(init_from, or_text(Setting::path("trainer.init_from",
                                       "A model to fine-tune: its architecture, assets and weights.")));
  run(ema_decay, optional_amount("trainer.ema",
                                 "Decay per update of a moving average of the weights, which is the model.")
                     .below(1));
  run.choice(averaging, "trainer.average", {{"none", None}, {"last", Last}, {"best", Best}},
             "At the end, average the weights of the last or best validations; it competes for best/.");
  run(average_count, Setting::integer("trainer.average_count", "5", "How many validations to average.")
                         .at_least(2)
                         .only_with("trainer.average", {"last", "best"}));
  bind(save_every_seconds, duration_or("auto", "trainer.save_every",
                                       "Time between checkpoints; auto spends 1% of the time on them."));
  bind(save_every_steps,
       count_or("none", "trainer.save_every_steps", "Also write a checkpoint after this many updates."));
  bind(keep_last,
       positive_count("trainer.keep_last", "2", "Checkpoints to keep, last/ included.").or_word("all"));
  bind(max_bad_steps, positive_count("trainer.max_bad_steps", "25",
                                     "Discarded, diverged or idle updates that end the run."));
  bind(log_every,
       positive_count("trainer.log_every", "100", "Updates between training lines in metrics.jsonl."));
}

void OptimizerSettings::declare(const SettingBinder& bind) {
  using enum Rule;
  const auto with = [&](std::vector<std::string> rules) {
    return bind.only_with("optimizer.name", std::move(rules));
  };
  bind.in(Scope::Run)
      .choice(rule, "optimizer.name", {{"adamw", AdamW}, {"adam", Adam}, {"sgd", Sgd}, {"rmsprop", RmsProp}},
              "The update rule.");
  bind(learning_rate,
       Setting::real("optimizer.lr", "0.001", "The learning rate at the schedule's peak.").above(0));
  // Two keys, because a good value for one is ruinous for the other when a user changes the optimiser.
  with({"adamw"})(weight_decay,
                  Setting::real("optimizer.weight_decay", "0",
                                "Decoupled decay of matrices. The other rules take optimizer.l2.")
                      .at_least(0));
  with({"adam", "sgd", "rmsprop"})(
      l2, Setting::real("optimizer.l2", "0", "L2 penalty on matrices: what PyTorch calls their weight_decay.")
              .at_least(0));
  with({"sgd", "rmsprop"})(momentum, fraction("optimizer.momentum", "0.9", "Momentum."));
  with({"adamw", "adam"})(beta1, fraction("optimizer.beta1", "0.9", "Decay of the mean gradient."));
  with({"adamw", "adam"})(beta2, fraction("optimizer.beta2", "0.999", "Decay of the mean squared gradient."));
  with({"rmsprop"})(rho, fraction("optimizer.rho", "0.99", "Decay of the mean squared gradient."));
  with({"adamw", "adam", "rmsprop"})(
      eps,
      Setting::real("optimizer.eps", "1e-8", "Added to the root of the mean squared gradient.").above(0));
  bind(weight_noise, optional_amount("optimizer.weight_noise",
                                     "Take gradients at weights with Gaussian noise of this deviation."));
  bind(weight_noise_start, zero_or_more("optimizer.weight_noise_start", "Updates before that begins.")
                               .only_with("optimizer.weight_noise"));
  bind(clip_norm, optional_amount("optimizer.clip_norm", "Scale the gradient down to this norm."));
  bind(skip_norm,
       optional_amount("optimizer.skip_norm", "Discard an update whose gradient norm is this or more."));
  schedule.declare(bind);
}

void ScheduleSettings::declare(const SettingBinder& bind) {
  using enum Shape;
  const char* key = "optimizer.schedule";
  const SettingBinder decaying = bind.only_with(key, {"step", "exponential"});
  bind.choice(shape, key,
              {{"constant", Constant},
               {"step", Step},
               {"exponential", Exponential},
               {"inverse_sqrt", InverseSqrt},
               {"linear", Linear},
               {"cosine", Cosine},
               {"one_cycle", OneCycle}},
              "How the learning rate changes.");
  bind(warmup_steps,
       zero_or_more("optimizer.warmup_steps", "Updates over which the rate first rises from zero."));
  decaying(decay_steps, positive_count("optimizer.decay_steps", "1000", "Updates per decay."));
  decaying(decay_start, zero_or_more("optimizer.decay_start", "Updates before the decay begins."));
  decaying(decay_rate, Setting::real("optimizer.decay_rate", "0.5", "Factor per decay.").above(0).at_most(1));
  bind(restarts,
       zero_or_more("optimizer.restarts", "Times the rate returns to its peak.").only_with(key, {"cosine"}));
  bind(peak_at, fraction("optimizer.peak_at", "0.3", "Share of the run spent rising from a 25th of the peak.")
                    .above(0)
                    .only_with(key, {"one_cycle"}));
  bind(hold, fraction("optimizer.hold", "0", "Share of the run spent at the peak before the rate falls.")
                 .only_with(key, {"linear"}));
  bind(final_ratio, fraction("optimizer.final_ratio", "0", "The lowest rate, as a share of the peak.")
                        .at_most(1)
                        .only_with(key, {"step", "exponential", "linear", "cosine", "one_cycle"}));
}

std::vector<Setting> runtime_flags() {
  std::vector<Setting> flags{
      Setting::text("device", "auto",
                    "Where to compute: auto, cpu, cuda or cuda:N. auto takes a GPU if it can, unless the job "
                    "is small."),
      count_or("all", "threads", "CPU threads.").at_most(1024),
      Setting::choice("precision", {"auto", "fp32", "bf16", "fp16", "int8"},
                      "Number format of matrix products: fp32 or bf16; on a GPU, fp16; to predict on the "
                      "CPU, int8. auto is the fastest that keeps the model's scores."),
      Setting::boolean(
          "deterministic", false,
          "true makes a GPU compute the same bits each time, as the CPU does, at some cost in speed."),
      Setting::bytes("memory", "auto", "Bound on peak resident memory; auto is what the machine has free.")
          .or_word("auto"),
      Setting::bytes("device-memory", "auto",
                     "Bound on the tensors in a GPU's memory; auto is what it has free.")
          .or_word("auto"),
      Setting::text("encoding", "utf-8",
                    "Of text files without a byte-order mark, such as windows-1252 or gb18030."),
      Setting{"cache-dir", Setting::Type::Path, "auto",
              "For temporary data; auto is ZOO_CACHE_DIR or $XDG_CACHE_HOME/zoo."}
          .or_word("auto"),
  };
  for (Setting& flag : flags) flag.scope = Scope::Command;
  return flags;
}

fs::path cache_dir_of(const Settings& flags) {
  return flags.has("cache-dir") ? fs::path(flags.text("cache-dir")) : default_cache_dir();
}

std::vector<Setting> model_settings(const FamilySpec& family) {
  std::vector<Setting> settings{
      Setting::integer("seed", "0", "Seeds the weights, the shuffling and all other chance.")
          .at_least(0)
          .in(Scope::Run)};
  const SettingBinder bind(settings);
  for (const InputSpec& input : family.inputs) {
    settings.push_back(input_setting("data.train.", input, input.help));
  }
  for (const InputSpec& input : family.inputs) {
    settings.push_back(input_setting("data.valid.", input, "The same, for validation."));
  }
  DataSettings().declare(bind, family);
  for (Setting setting : family.settings) {
    if (setting.key.starts_with("data.")) setting.role = Setting::Role::Examples;
    settings.push_back(std::move(setting));
  }
  BatchSettings().declare(bind, family.cost_unit);
  if (family.takes_loss) {
    settings.push_back(text_or("auto", "trainer.loss", "The loss; auto follows the task.").in(Scope::Run));
    settings.push_back(Setting::real("trainer.quantile", "0.5", "The share of targets below the prediction.")
                           .above(0)
                           .below(1)
                           .in(Scope::Run)
                           .only_with("trainer.loss", {"quantile"}));
    settings.push_back(
        Setting::real("trainer.tweedie_power", "1.5", "Near 1 it is like Poisson's, and near 2 like gamma.")
            .above(1)
            .below(2)
            .in(Scope::Run)
            .only_with("trainer.loss", {"tweedie"}));
  }
  TrainerSettings().declare(bind);
  FoldSettings().declare(bind);
  WeightSettings().declare(bind);
  OptimizerSettings().declare(bind);
  return settings;
}

std::vector<Setting> inference_flags(const FamilySpec& family) {
  std::vector<Setting> flags{
      count_or("auto", "batch-size",
               "Examples computed at once; in translating, by each thread. Results do not depend on it.")
          .in(Scope::Command)};
  for (const InputSpec& input : family.inputs) {
    flags.push_back(input_setting("input.", input, input.help).in(Scope::Command));
  }
  return flags;
}

}  // namespace zoo

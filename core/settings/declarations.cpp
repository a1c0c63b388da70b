#include "core/settings/declarations.h"

#include "core/io/files.h"

namespace zoo {
namespace {

void append(std::vector<Setting>& all, const std::vector<Setting>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

Setting count_or(const char* word, const char* key, const char* help) {
  return Setting::integer(key, word, help).at_least(1).or_word(word);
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
  return input.may_be_text ? or_text(setting) : setting;
}

std::vector<Setting> data_settings(const FamilySpec& family) {
  std::vector<Setting> settings;
  settings.reserve((2 * family.inputs.size()) + 2);
  for (const InputSpec& input : family.inputs) {
    settings.push_back(input_setting("data.train.", input, input.help));
  }
  for (const InputSpec& input : family.inputs) {
    settings.push_back(input_setting("data.valid.", input, "The same, for validation."));
  }
  settings.push_back(
      Setting::real("data.holdout", "0.1", "Share of the training data held out for validation.")
          .above(0)
          .below(1)
          .only_with("data.valid." + family.inputs.at(0).name, {"none"})
          .in(Scope::Run));
  if (family.weighs_corpora) {
    settings.push_back(Setting::real("data.weights", "none",
                                     "Each training corpus's share of an epoch; none goes by their sizes.")
                           .above(0)
                           .list()
                           .or_word("none")
                           .in(Scope::Run));
  }
  return settings;
}

std::vector<Setting> batch_settings(CostUnit unit) {
  std::vector<Setting> settings{
      Setting::integer("trainer.batch_size", "32", "Examples per update.").at_least(1).or_word("none")};
  if (unit == CostUnit::Tokens) {
    settings.push_back(count_or("none", "trainer.batch_tokens", "Tokens per update."));
  } else if (unit == CostUnit::Seconds) {
    settings.push_back(optional_amount("trainer.batch_seconds", "Seconds of audio per update."));
  }
  if (unit != CostUnit::None) {
    settings.push_back(
        Setting::boolean("trainer.bucketing", true,
                         "Batch examples of like length, and count each as its batch's longest.")
            .in(Scope::Run));
  }
  settings.push_back(Setting::integer("trainer.accumulate", "1",
                                      "Pieces that each update's batch is computed in, over all ranks.")
                         .at_least(1));
  return settings;
}

std::vector<Setting> trainer_settings() {
  return {
      count_or("none", "trainer.max_steps", "Stop after this many updates."),
      Setting::integer("trainer.max_epochs", "10", "Stop after this many passes over the data.")
          .at_least(1)
          .or_word("none"),
      count_or("all", "trainer.epoch_size",
               "Examples per epoch. The next epoch goes on with those not yet seen.")
          .in(Scope::Run),
      Setting::duration("trainer.max_time", "none",
                        "Finish within this time; the schedule fits itself to it.")
          .or_word("none"),
      count_or("none", "trainer.patience", "Stop after this many validations in a row without a new best."),
      count_or("epoch", "trainer.valid_every", "Updates between validations."),
      count_or("all", "trainer.valid_examples", "Validation examples to use.").in(Scope::Run),
      Setting::text("trainer.metrics", "auto", "Metrics to report; auto takes the task's.")
          .list()
          .or_word("auto"),
      Setting::text(
          "trainer.monitor", "auto",
          "The metric that picks best/, or loss; auto takes the first of trainer.metrics, or the task's.")
          .or_word("auto")
          .in(Scope::Run),
      or_text(
          Setting::path("trainer.init_from", "A model to fine-tune: its architecture, assets and weights."))
          .in(Scope::Run),
      Setting::text("trainer.freeze", "none",
                    "Weights to leave as they are: names, their prefixes or * patterns.")
          .list()
          .or_word("none")
          .in(Scope::Run),
      optional_amount("trainer.ema",
                      "Decay per update of a moving average of the weights, which is the model.")
          .below(1)
          .in(Scope::Run),
      Setting::choice(
          "trainer.average", {"none", "last", "best"},
          "At the end, average the weights of the last or best validations; it competes for best/.")
          .in(Scope::Run),
      Setting::integer("trainer.average_count", "5", "How many validations to average.")
          .at_least(2)
          .only_with("trainer.average", {"last", "best"})
          .in(Scope::Run),
      Setting::duration("trainer.save_every", "auto",
                        "Time between checkpoints; auto spends 1% of the time on them.")
          .or_word("auto"),
      count_or("none", "trainer.save_every_steps", "Also write a checkpoint after this many updates."),
      Setting::integer("trainer.keep_last", "2", "Checkpoints to keep, last/ included.")
          .at_least(1)
          .or_word("all"),
      Setting::integer("trainer.max_bad_steps", "25", "Discarded, diverged or idle updates that end the run.")
          .at_least(1),
      Setting::integer("trainer.log_every", "100", "Updates between training lines in metrics.jsonl.")
          .at_least(1),
  };
}

std::vector<Setting> optimizer_settings() {
  const auto decay = [](const char* key, const char* value, const char* help,
                        std::vector<std::string> names) {
    return Setting::real(key, value, help).at_least(0).below(1).only_with("optimizer.name", std::move(names));
  };
  return {
      Setting::choice("optimizer.name", {"adamw", "adam", "sgd", "rmsprop"}, "The update rule.")
          .in(Scope::Run),
      Setting::real("optimizer.lr", "0.001", "The learning rate at the schedule's peak.").above(0),
      // Two keys, because a good value for one is ruinous for the other when a user changes the optimiser.
      Setting::real("optimizer.weight_decay", "0",
                    "Decoupled decay of matrices. The other rules take optimizer.l2.")
          .at_least(0)
          .only_with("optimizer.name", {"adamw"}),
      Setting::real("optimizer.l2", "0", "L2 penalty on matrices: what PyTorch calls their weight_decay.")
          .at_least(0)
          .only_with("optimizer.name", {"adam", "sgd", "rmsprop"}),
      decay("optimizer.momentum", "0.9", "Momentum.", {"sgd", "rmsprop"}),
      decay("optimizer.beta1", "0.9", "Decay of the mean gradient.", {"adamw", "adam"}),
      decay("optimizer.beta2", "0.999", "Decay of the mean squared gradient.", {"adamw", "adam"}),
      decay("optimizer.rho", "0.99", "Decay of the mean squared gradient.", {"rmsprop"}),
      Setting::real("optimizer.eps", "1e-8", "Added to the root of the mean squared gradient.")
          .above(0)
          .only_with("optimizer.name", {"adamw", "adam", "rmsprop"}),
      optional_amount("optimizer.weight_noise",
                      "Take gradients at weights with Gaussian noise of this deviation."),
      Setting::integer("optimizer.weight_noise_start", "0", "Updates before that begins.")
          .at_least(0)
          .only_with("optimizer.weight_noise"),
      optional_amount("optimizer.clip_norm", "Scale the gradient down to this norm."),
      optional_amount("optimizer.skip_norm", "Discard an update whose gradient norm is this or more."),
  };
}

std::vector<Setting> schedule_settings() {
  const char* schedule = "optimizer.schedule";
  return {
      Setting::choice(schedule,
                      {"constant", "step", "exponential", "inverse_sqrt", "linear", "cosine", "one_cycle"},
                      "How the learning rate changes."),
      Setting::integer("optimizer.warmup_steps", "0", "Updates over which the rate first rises from zero.")
          .at_least(0),
      Setting::integer("optimizer.decay_steps", "1000", "Updates per decay.")
          .at_least(1)
          .only_with(schedule, {"step", "exponential"}),
      Setting::integer("optimizer.decay_start", "0", "Updates before the decay begins.")
          .at_least(0)
          .only_with(schedule, {"step", "exponential"}),
      Setting::real("optimizer.decay_rate", "0.5", "Factor per decay.")
          .above(0)
          .at_most(1)
          .only_with(schedule, {"step", "exponential"}),
      Setting::integer("optimizer.restarts", "0", "Times the rate returns to its peak.")
          .at_least(0)
          .only_with(schedule, {"cosine"}),
      Setting::real("optimizer.peak_at", "0.3", "Share of the run spent rising from a 25th of the peak.")
          .above(0)
          .below(1)
          .only_with(schedule, {"one_cycle"}),
      Setting::real("optimizer.hold", "0", "Share of the run spent at the peak before the rate falls.")
          .at_least(0)
          .below(1)
          .only_with(schedule, {"linear"}),
      Setting::real("optimizer.final_ratio", "0", "The lowest rate, as a share of the peak.")
          .at_least(0)
          .at_most(1)
          .only_with(schedule, {"step", "exponential", "linear", "cosine", "one_cycle"}),
  };
}

}  // namespace

std::vector<Setting> runtime_flags() {
  std::vector<Setting> flags{
      Setting::text("device", "auto",
                    "Where to compute: auto, cpu, cuda or cuda:N. auto takes a GPU if it can."),
      count_or("all", "threads", "CPU threads.").at_most(1024),
      Setting::choice(
          "precision", {"fp32", "bf16", "fp16", "int8"},
          "Number format of matrix products: fp32; on a GPU bf16 or fp16; to predict on the CPU, int8."),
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
  append(settings, data_settings(family));
  append(settings, family.settings);
  append(settings, batch_settings(family.cost_unit));
  if (family.takes_loss) {
    settings.push_back(Setting::text("trainer.loss", "auto", "The loss; auto follows the task.")
                           .or_word("auto")
                           .in(Scope::Run));
  }
  append(settings, trainer_settings());
  append(settings, optimizer_settings());
  append(settings, schedule_settings());
  return settings;
}

std::vector<Setting> inference_flags(const FamilySpec& family) {
  std::vector<Setting> flags{
      count_or("auto", "batch-size", "Examples computed at once. Results do not depend on it.")
          .in(Scope::Command)};
  for (const InputSpec& input : family.inputs) {
    flags.push_back(input_setting("input.", input, input.help).in(Scope::Command));
  }
  return flags;
}

}  // namespace zoo

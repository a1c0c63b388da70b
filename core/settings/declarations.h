#pragma once

#include <cmath>
#include <vector>

#include "zoo/family.h"
#include "zoo/setting_group.h"

namespace zoo {

struct DataSettings {
  double holdout = 0;
  std::vector<double> corpus_weights;

  void declare(const SettingBinder& bind, const FamilySpec& family);
};

struct BatchSettings {
  double examples = 0;
  std::optional<double> cost;  ///< In the family's unit.
  bool uses_buckets = false;
  std::int64_t pieces = 1;

  void declare(const SettingBinder& bind, CostUnit unit);
};

struct TrainerSettings {
  enum class Averaging : std::uint8_t { None, Last, Best };

  std::optional<std::int64_t> max_steps;
  std::optional<std::int64_t> max_epochs;
  std::optional<std::int64_t> epoch_size;
  std::optional<double> max_seconds;
  std::optional<std::int64_t> patience;
  std::optional<std::int64_t> valid_every;
  std::optional<std::int64_t> valid_examples;
  std::vector<std::string> metrics;
  std::optional<std::string> monitor;
  std::optional<std::string> init_from;
  std::optional<double> ema_decay;
  Averaging averaging = Averaging::None;
  std::int64_t average_count = 0;
  std::optional<double> save_every_seconds;
  std::optional<std::int64_t> save_every_steps;
  std::int64_t keep_last = INT64_MAX;
  double max_bad_steps = 0;
  std::int64_t log_every = 0;

  void declare(const SettingBinder& bind);
};

struct ScheduleSettings {
  enum class Shape : std::uint8_t { Constant, Step, Exponential, InverseSqrt, Linear, Cosine, OneCycle };

  Shape shape = Shape::Constant;
  double warmup_steps = 0;
  double decay_steps = 0;
  double decay_start = 0;
  double decay_rate = 0;
  double restarts = 0;
  double peak_at = 0;
  double hold = 0;
  double final_ratio = 0;

  void declare(const SettingBinder& bind);
  /// Whether the rate follows the share of the run that is over.
  bool needs_end() const {
    return shape == Shape::Linear || shape == Shape::Cosine || shape == Shape::OneCycle;
  }
};

struct OptimizerSettings {
  enum class Rule : std::uint8_t { AdamW, Adam, Sgd, RmsProp };

  Rule rule = Rule::AdamW;
  double learning_rate = 0;
  double weight_decay = 0;
  double l2 = 0;
  double momentum = 0;
  double beta1 = 0;
  double beta2 = 0;
  double rho = 0;
  double eps = 0;
  std::optional<double> weight_noise;
  std::int64_t weight_noise_start = 0;
  std::optional<double> clip_norm;
  double skip_norm = HUGE_VAL;
  ScheduleSettings schedule;

  void declare(const SettingBinder& bind);
};

/// `--device`, `--threads`, `--memory` and the like. They are never stored.
std::vector<Setting> runtime_flags();

/// The folder that `--cache-dir` stands for.
std::filesystem::path cache_dir_of(const Settings& flags);

/// All that a model of this family stores: its data, the family's own settings, the trainer's and the
/// optimiser's.
std::vector<Setting> model_settings(const FamilySpec& family);

/// `--input.NAME` and `--batch-size`, for `eval` and `predict`.
std::vector<Setting> inference_flags(const FamilySpec& family);

}  // namespace zoo

#pragma once

#include <vector>

#include "models/transformer/config.h"
#include "zoo/family.h"
#include "zoo/setting_group.h"

namespace zoo::qe {

struct ExpertSettings {
  transformer::LayerConfig layer;
  std::int64_t layers = 0;
  double withheld_share = 0;
  std::int64_t epochs = 0;
  double time_share = 0;
};

enum class ExpertUse : std::uint8_t { Frozen, FineTuned, None };

struct ModelSettings {
  bool is_expert = false;
  std::size_t vocabulary_size = 0;
  ExpertSettings expert;
  ExpertUse expert_use = ExpertUse::None;  ///< This and the following are the estimator's.
  bool uses_counts = false;
  std::int64_t width = 0;
  double dropout = 0;
  double spoilt_share = 0;

  void declare(const SettingBinder& bind);
};

FamilySpec family_spec();
std::vector<Preset> presets();

/// The expert that an estimator needs before it, unless it does without.
std::optional<FirstStage> expert_stage(const Settings& settings);

void check_expert(const Settings& settings, Problems& problems);

/// Reports inputs that the role lacks, or has no use for. `prefix` is "data.train" or "data.valid".
void check_role(const Settings& settings, const std::string& prefix, Problems& problems);

}  // namespace zoo::qe

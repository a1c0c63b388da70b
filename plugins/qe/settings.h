#pragma once

#include <optional>
#include <vector>

#include "models/transformer/config.h"
#include "plugins/qe/segment.h"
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

enum class Role : std::uint8_t { Estimator, Expert, Pretrained, Similarity, Comet };

struct ModelSettings {
  Role role = Role::Estimator;
  std::size_t vocabulary_size = 0;
  ExpertSettings expert;
  ExpertUse expert_use = ExpertUse::None;  ///< This and the following are the estimator's.
  bool uses_counts = false;
  std::int64_t width = 0;
  double dropout = 0;
  double spoilt_share = 0;

  bool is_expert() const { return role == Role::Expert; }
  /// Whether it is a ScoringTask.
  bool only_scores() const { return role == Role::Similarity || role == Role::Comet; }

  void declare(const SettingBinder& bind);
};

struct PredictionSettings {
  std::optional<TextForm> form;
  bool gives_spans = false;
  double word_threshold = 0;  ///< These three are a ScoringTask's.
  std::optional<double> min_score;
  std::vector<std::string> dropped_flags;

  void declare(const SettingBinder& bind);
};

/// The ending of a file with the pairs that a filter keeps.
inline constexpr const char* kept_pairs_ending = ".pairs";

SegmentReader segment_reader(const Context& context, TextForm usual_form);

FamilySpec family_spec();

void check_expert(const Settings& settings, Problems& problems);

/// Reports inputs that the role lacks, or has no use for. `prefix` is "data.train" or "data.valid".
void check_role(const Settings& settings, const std::string& prefix, Problems& problems);

}  // namespace zoo::qe

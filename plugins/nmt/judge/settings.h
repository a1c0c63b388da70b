#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "zoo/error.h"
#include "zoo/family.h"
#include "zoo/setting_group.h"

namespace zoo::nmt {

struct JudgeSettings {
  enum class Reranking : std::uint8_t { None, Consensus, Quality };

  Reranking reranking = Reranking::None;
  std::optional<std::int64_t> candidates;
  std::optional<std::string> estimator;  ///< A MODEL of the qe family.
  double quality_weight = 0;
  std::optional<double> review_below;

  void declare(const SettingBinder& bind);
};

/// For family_spec().
InputSpec scored_input();

/// Reports what only predicting has a use for.
void check_judging_in_training(const Settings& settings, Problems& problems);

}  // namespace zoo::nmt

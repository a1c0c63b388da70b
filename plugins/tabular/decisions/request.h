#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plugins/tabular/decisions/threshold.h"
#include "zoo/setting_group.h"

namespace zoo::tabular {

struct DecisionSettings {
  bool has_temperature = false;
  std::optional<std::string> threshold;
  std::vector<double> costs;
  std::optional<double> interval;

  void declare(const SettingBinder& bind);
};

/// What a command's settings ask to be made of a model's estimates.
struct DecisionRequest {
  /// Where one of the settings comes from.
  struct Source {
    std::string key;
    std::string place;  ///< To start a message.
    Origin origin;
  };

  DecisionRequest() = default;
  /// Throws an InputError for what no model could follow.
  explicit DecisionRequest(const Settings& settings);

  bool moves_threshold() const { return threshold || criterion; }

  bool has_temperature = false;
  std::optional<double> threshold;  ///< It has at most one of these two.
  std::optional<Criterion> criterion;
  std::optional<double> level;
  Source of_temperature;
  Source of_threshold;
  Source of_level;
  bool has_input = false;  ///< The command names a table, as training and `zoo report` do not.
  bool has_interval_metric = false;
};

}  // namespace zoo::tabular

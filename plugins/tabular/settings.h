#pragma once

#include <vector>

#include "models/tabnet/config.h"
#include "plugins/tabular/cells/dates.h"
#include "zoo/family.h"
#include "zoo/setting_group.h"
#include "zoo/table_reader.h"

namespace zoo::tabular {

inline constexpr const char* table_input = "table";

/// What training makes of the columns, which are given by names or patterns.
struct ColumnSettings {
  std::vector<std::string> targets;
  std::optional<bool> is_classification;
  std::vector<std::string> categorical;
  std::vector<std::string> numeric;
  std::vector<std::string> texts;
  std::vector<std::string> ignored;
  bool merges_spellings = false;
  std::optional<std::string> time;
  std::optional<std::string> row_weight;
  std::vector<std::string> class_weights;

  void declare(const SettingBinder& bind);
};

struct ExplainSettings {
  enum class Method : std::uint8_t { Auto, Masks, Shapley };

  Method method = Method::Auto;
  bool keeps_raw_masks = false;
  std::optional<std::int64_t> permutations;
  std::optional<std::string> target;

  void declare(const SettingBinder& bind);
  /// For every command but explain.
  void refuse() const;
};

/// What each command may say anew of its tables and predictions.
struct TableSettings {
  std::vector<std::string> missing;
  std::vector<std::string> positive_labels;
  std::vector<std::string> ids;
  std::optional<std::string> group;
  std::vector<std::string> neutral;
  bool leaves_out_totals = true;
  TableHints hints;
  std::optional<std::string> sheet;
  DateOrder date_order = DateOrder::Unknown;
  std::optional<double> neutralised_share;
  ExplainSettings explaining;

  void declare(const SettingBinder& bind);
};

enum class NetworkKind : std::uint8_t { TabNet, TabM, RealMlp, Linear, Trees, Auto };

struct TreeSettings {
  std::int64_t leaves = 0;
  std::int64_t leaf_rows = 0;
  double column_share = 1;
  double row_share = 1;
  double l2 = 0;
  bool splits_at_random = false;
};

struct ModelSettings {
  NetworkKind network = NetworkKind::TabNet;
  std::int64_t category_width = 0;
  std::optional<std::int64_t> bins;
  std::optional<std::int64_t> number_width;

  tabnet::Config tabnet;
  std::vector<std::string> grouped_features;
  double sparsity_weight = 0;
  std::optional<double> pretraining_ratio;
  std::int64_t shared_decoder_layers = 0;
  std::int64_t own_decoder_layers = 0;

  struct {
    std::int64_t members = 0;
    std::int64_t layers = 0;
    std::int64_t width = 0;
    double dropout = 0;
  } mlp;  ///< TabM or RealMLP.

  TreeSettings trees;

  void declare(const SettingBinder& bind);
};

inline std::vector<std::string> as_list(const std::optional<std::string>& column) {
  return column ? std::vector{*column} : std::vector<std::string>();
}

FamilySpec family_spec();

/// Only commands other than `zoo train` take this input.
inline bool is_training(const Settings& settings) {
  return !settings.declares(std::string("input.") + table_input);
}

}  // namespace zoo::tabular

#pragma once

#include <cmath>
#include <vector>

#include "models/search/options.h"
#include "models/transformer/config.h"
#include "zoo/family.h"
#include "zoo/setting_group.h"

namespace zoo::nmt {

/// Which pairs training leaves out, beside those with a blank side.
struct LengthFilter {
  std::int64_t max_source = INT64_MAX;
  std::int64_t max_target = INT64_MAX;
  double max_ratio = HUGE_VAL;

  void declare(const SettingBinder& bind);
};

struct VocabularySettings {
  std::optional<std::string> source_file;
  std::optional<std::string> target_file;
  std::optional<std::int64_t> size;
  std::string method;
  bool is_joint = false;
  std::optional<std::int64_t> added;  ///< The most tokens that a continued model gains on a side.

  void declare(const SettingBinder& bind);
};

struct ModelSettings {
  transformer::EncoderDecoderConfig network;  ///< Without what depends on the vocabularies.
  std::optional<transformer::Tying> tying;
  std::int64_t max_positions = 0;
  double label_smoothing = 0;

  void declare(const SettingBinder& bind);

  bool learns_positions() const { return network.layer.positions == transformer::Positions::Learnt; }
};

struct DecodeSettings {
  enum class Protection : std::uint8_t { All, Characters, None };

  search::Options options;  ///< Without the vocabulary's tokens.
  bool writes_scores = false;
  std::optional<std::int64_t> max_length;
  double max_ratio = 0;
  std::optional<std::string> prefix;
  std::optional<std::string> source_language;
  std::optional<std::string> target_language;
  Protection protection = Protection::All;
  bool always_splits = false;
  std::optional<std::int64_t> max_input;

  void declare(const SettingBinder& bind);
};

FamilySpec family_spec();
std::vector<Preset> presets();

/// Reports values that are each valid but do not fit together.
void check_settings(const Settings& settings, Problems& problems);

}  // namespace zoo::nmt

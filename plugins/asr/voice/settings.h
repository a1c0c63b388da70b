#pragma once

#include <optional>

#include "zoo/setting_group.h"

namespace zoo::asr {

/// How speech is told from other sounds.
struct VoiceSettings {
  std::optional<bool> detects;  ///< Without a value it is left to the model.
  double threshold = 0;
  bool mixes_languages = false;

  void declare(const SettingBinder& bind);
};

}  // namespace zoo::asr

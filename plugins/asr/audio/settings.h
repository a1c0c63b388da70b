#pragma once

#include <optional>
#include <string>

#include "plugins/asr/audio.h"
#include "zoo/setting_group.h"

namespace zoo::asr {

/// Which of a file's sound is heard.
struct AudioSettings {
  std::string track;           ///< A number from 1, or a language. Empty for the default one.
  std::optional<int> channel;  ///< From 1.

  void declare(const SettingBinder& bind);

  /// Fills in what the clip leaves open.
  Clip apply(Clip clip) const;
};

}  // namespace zoo::asr

#pragma once

#include <cstdint>

#include "zoo/predictor.h"
#include "zoo/setting_group.h"

namespace zoo::asr {

/// Lengths are in a terminal's columns, of which a Chinese, Japanese or Korean character takes two.
struct SubtitleSettings {
  std::int64_t line_length = 0;
  std::int64_t lines = 0;
  double min_seconds = 0;
  double max_seconds = 0;
  double reading_speed = 0;  ///< Columns a second.

  void declare(const SettingBinder& bind);
};

/// For make_predictor. Refuses these settings if they do not fit together, or if a command that writes no
/// subtitles is given one.
void check_subtitle_settings(const CallOptions& call);

}  // namespace zoo::asr

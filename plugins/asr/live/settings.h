#pragma once

#include <cstdint>
#include <optional>

#include "zoo/setting_group.h"

namespace zoo::asr {

/// All are little-endian.
enum class SampleFormat : std::uint8_t { S16, S24, S32, F32, U8 };

struct LiveSettings {
  std::optional<int> rate;  ///< None unless the input is live.
  std::optional<int> channels;
  std::optional<SampleFormat> format;
  double step = 0;  ///< In seconds, as is `patience`.
  double patience = 0;

  void declare(const SettingBinder& bind);
};

bool is_live(const Settings& settings);

}  // namespace zoo::asr

#pragma once

#include <cstdint>
#include <optional>

#include "zoo/family.h"
#include "zoo/setting_group.h"

namespace zoo::asr {

enum class SpeakerMethod : std::uint8_t { None, Voice, Channel };

struct SpeakerSettings {
  static constexpr const char* collar_key = "speakers.collar";

  std::optional<SpeakerMethod> method;  ///< Without it, by voice if anything needs speakers.
  std::optional<int> count;
  std::optional<double> collar;

  void declare(const SettingBinder& bind);

  /// Where nothing is scored: throws an InputError if it is given.
  void refuse_collar() const;
};

/// The reference for the diarization error rate.
InputSpec turns_input();

/// Reports what has no effect there.
void check_speakers_in_training(const Settings& settings, Problems& problems);

}  // namespace zoo::asr

#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "plugins/asr/transcript.h"

namespace zoo::asr {

constexpr std::size_t loudness_step = 160;  ///< In samples.
constexpr float usual_speech_level = -22;   ///< In decibels.

/// The variance.
float power_of(std::span<const float> samples);

/// Of the 50 ms around each step, in decibels from full scale.
std::vector<float> loudness_of(std::span<const float> samples);

/// The step in the middle of the quietest quarter of a second, from the step `earliest` on.
std::size_t quietest_moment(std::span<const float> levels, std::size_t earliest);

/// Raises the turns that are far below the loudest, or below `least_level`, since Whisper would pass over
/// them. False if there was none.
bool even_out(std::span<float> samples, std::span<const Interval> turns, float least_level);

}  // namespace zoo::asr

#pragma once

#include <string>
#include <vector>

#include "plugins/asr/audio.h"

namespace zoo::asr {

/// A channel that has a speaker of its own.
struct SpeakerChannel {
  static constexpr int frames_per_second = 10;

  int number = 0;                  ///< From 0.
  std::vector<bool> is_crosstalk;  ///< For each frame: it holds only what leaks in from another channel.
};

/// Reads all of a clip, which may have 16 channels, and gives none if it has one or if two are much alike.
std::vector<SpeakerChannel> separate_channels(const Clip& clip, const std::string& name);

}  // namespace zoo::asr

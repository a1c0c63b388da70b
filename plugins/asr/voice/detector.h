#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "models/speech/voice_network.h"

namespace zoo::asr {

/// Silero VAD, with the weights that are part of the plugin.
const speech::VoiceNetwork& silero_vad();

/// Tells speech from other sounds in a stream, however that is cut up.
class VoiceDetector {
 public:
  static constexpr std::size_t frame_samples = speech::VoiceNetwork::hop;
  /// Speech that has begun goes on down to this share of the threshold.
  static constexpr double hysteresis = 0.7;

  /// Appends the probability of speech for each frame that these samples complete.
  void listen(std::span<const float> samples, std::vector<float>& probabilities);

 private:
  std::vector<float> _held = std::vector<float>(speech::VoiceNetwork::window - frame_samples);
  float _envelope = 0;
  speech::VoiceNetwork::State _state;
};

}  // namespace zoo::asr

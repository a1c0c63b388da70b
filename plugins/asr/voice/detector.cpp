#include "plugins/asr/voice/detector.h"

#include <algorithm>
#include <cmath>

#include "plugins/asr/voice/loudness.h"

namespace zoo::asr {
namespace {

// The network misses faint speech, so what is below the usual level is raised. These are amplitudes.
constexpr float usual_amplitude = 0.1F;
constexpr float most_gain = 32;
constexpr float release_per_frame = 0.946F;

}  // namespace

void VoiceDetector::listen(std::span<const float> samples, std::vector<float>& probabilities) {
  constexpr std::size_t window = speech::VoiceNetwork::window;
  _held.insert(_held.end(), samples.begin(), samples.end());
  const std::size_t frames = (_held.size() + frame_samples - window) / frame_samples;
  std::vector<float> gains(frames);
  for (std::size_t i = 0; i < frames; ++i) {
    const float amplitude = std::sqrt(power_of(std::span(_held).subspan(i * frame_samples, window)));
    _envelope = std::max({amplitude, _envelope * release_per_frame, usual_amplitude / most_gain});
    gains[i] = std::max(usual_amplitude / _envelope, 1.0F);
  }
  const std::vector<float> found = silero_vad()(_held, gains, _state);
  probabilities.insert(probabilities.end(), found.begin(), found.end());
  _held.erase(_held.begin(), _held.begin() + static_cast<std::ptrdiff_t>(frames * frame_samples));
}

}  // namespace zoo::asr

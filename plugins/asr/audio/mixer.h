#pragma once

#include <soxr.h>

#include <memory>
#include <span>
#include <vector>

namespace zoo::asr {

/// Turns sound of any rate and channels, which may change as it goes, into 16 kHz mono.
class Mixer {
 public:
  void add(std::span<const float> interleaved, int rate, int channels, std::vector<float>& samples);
  /// Gives up what the resampler has held back.
  void flush(std::vector<float>& samples);

 private:
  std::vector<float> mix_down(std::span<const float> interleaved, int channels);
  /// Returns how many samples it added.
  std::size_t resample(std::span<const float> mono, std::vector<float>& samples) const;

  std::vector<float> _signs;  // By channel.
  int _rate = 0;
  std::shared_ptr<soxr> _resampler;
};

}  // namespace zoo::asr

#pragma once

#include <ATen/ATen.h>

#include "models/ops/constant.h"

namespace zoo::speech {

/// Of 16 kHz audio, in Hann windows of 25 ms every 10 ms, on the HTK mel scale.
struct MelConfig {
  static constexpr std::int64_t sample_rate = 16'000;
  static constexpr std::int64_t window = 400;
  static constexpr std::int64_t hop = 160;

  std::int64_t bins = 40;
  std::int64_t fft_size = 512;
  double lowest = 20;  ///< In Hz, as is `highest`.
  double highest = 7600;
  double preemphasis = 0;
  double gain = 1;   ///< Multiplies samples that lie between -1 and 1.
  double power = 2;  ///< Of the spectrum's magnitude.
  double floor = 1e-8;
  /// Slaney's scale and filters, centred frames, and Whisper's range of 80 dB. The last frame is silence,
  /// unless the clip fills the 30 s.
  bool is_whispers = false;

  /// The centre of a bin in Hz, and back; a bin may be a fraction.
  double frequency_of(double bin) const;
  double bin_of(double frequency) const;
};

class LogMel {
 public:
  explicit LogMel(const MelConfig& config);

  const MelConfig& config() const { return _config; }

  /// [samples] to [frames, bins], on their device. Less than one window is padded to that.
  at::Tensor operator()(const at::Tensor& samples) const;

 private:
  at::Tensor filtered(const at::Tensor& signal) const;
  at::Tensor filtered_by_products(const at::Tensor& signal) const;

  MelConfig _config;
  at::Tensor _window;
  ops::Constant _filters;  // [bins, fft_size / 2 + 1]
  ops::Constant _waves;    // [window, 2 * (fft_size / 2 + 1)]: the window times cosines, then sines.
};

}  // namespace zoo::speech

#include "models/speech/log_mel.h"

#include <cmath>

#include "models/ops/linear.h"

namespace zoo::speech {
namespace {

double to_mel(double frequency) {
  return 1127 * std::log1p(frequency / 700);
}

}  // namespace

double MelConfig::frequency_of(double bin) const {
  return 700 *
         std::expm1(std::lerp(to_mel(lowest), to_mel(highest), (bin + 1) / static_cast<double>(bins + 1)) /
                    1127);
}

double MelConfig::bin_of(double frequency) const {
  return ((to_mel(frequency) - to_mel(lowest)) / (to_mel(highest) - to_mel(lowest)) *
          static_cast<double>(bins + 1)) -
         1;
}

LogMel::LogMel(const MelConfig& config) : _config(config), _window(at::hann_window(MelConfig::window)) {
  std::vector<double> places;
  for (std::int64_t line = 0; line <= config.fft_size / 2; ++line) {
    places.push_back(config.bin_of(static_cast<double>(line * MelConfig::sample_rate) /
                                   static_cast<double>(config.fft_size)));
  }
  _filters =
      (1 - (at::tensor(places) - at::arange(config.bins).unsqueeze(1)).abs()).clamp_min(0).to(at::kFloat);
}

at::Tensor LogMel::operator()(const at::Tensor& samples) const {
  const at::Tensor padded = at::constant_pad_nd(
      samples * _config.gain, {1, std::max<std::int64_t>(MelConfig::window - samples.size(0), 0)});
  const at::Tensor signal = at::sub(padded.slice(0, 1), padded.slice(0, 0, -1), _config.preemphasis);
  const at::Tensor frames = signal.unfold(0, MelConfig::window, MelConfig::hop) * _window;
  const at::Tensor parts = at::view_as_real(at::fft_rfft(frames, _config.fft_size)).square();
  return ops::linear((parts.select(2, 0) + parts.select(2, 1)).pow(_config.power / 2), _filters)
      .clamp_min_(_config.floor)
      .log_();
}

}  // namespace zoo::speech

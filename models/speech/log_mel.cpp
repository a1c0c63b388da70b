#include "models/speech/log_mel.h"

#include <cmath>
#include <numbers>

#include "models/ops/fused.h"

namespace zoo::speech {
namespace {

constexpr std::int64_t whisper_samples = 30 * MelConfig::sample_rate;
const double slaney_step = std::log(6.4) / 27;

double to_mel(double frequency, bool is_slaneys) {
  if (!is_slaneys) return 1127 * std::log1p(frequency / 700);
  return frequency < 1000 ? 0.015 * frequency : 15 + (std::log(frequency / 1000) / slaney_step);
}

double from_mel(double mel, bool is_slaneys) {
  if (!is_slaneys) return 700 * std::expm1(mel / 1127);
  return mel < 15 ? mel / 0.015 : 1000 * std::exp((mel - 15) * slaney_step);
}

/// HTK's triangles are straight in mels and one high. Slaney's are straight in hertz, and of equal area.
double filter_weight(const MelConfig& config, double bin, double frequency) {
  if (!config.is_whispers) return std::max(1 - std::abs(config.bin_of(frequency) - bin), 0.0);
  const double low = config.frequency_of(bin - 1);
  const double centre = config.frequency_of(bin);
  const double high = config.frequency_of(bin + 1);
  return std::max(std::min((frequency - low) / (centre - low), (high - frequency) / (high - centre)), 0.0) *
         2 / (high - low);
}

at::Tensor filters_of(const MelConfig& config) {
  at::Tensor filters = at::empty({config.bins, (config.fft_size / 2) + 1});
  float* weight = filters.data_ptr<float>();
  for (std::int64_t bin = 0; bin < filters.size(0); ++bin) {
    for (std::int64_t line = 0; line < filters.size(1); ++line) {
      const double frequency =
          static_cast<double>(line * MelConfig::sample_rate) / static_cast<double>(config.fft_size);
      *weight++ = static_cast<float>(filter_weight(config, static_cast<double>(bin), frequency));
    }
  }
  return filters;
}

at::Tensor waves_of(const MelConfig& config) {
  const at::Tensor angles = at::outer(at::arange(MelConfig::window, at::kDouble),
                                      at::arange((config.fft_size / 2) + 1, at::kDouble)) *
                            (2 * std::numbers::pi / static_cast<double>(config.fft_size));
  return at::cat({angles.cos(), angles.sin()}, 1).to(at::kFloat);
}

}  // namespace

double MelConfig::frequency_of(double bin) const {
  return from_mel(std::lerp(to_mel(lowest, is_whispers), to_mel(highest, is_whispers),
                            (bin + 1) / static_cast<double>(bins + 1)),
                  is_whispers);
}

double MelConfig::bin_of(double frequency) const {
  const double first = to_mel(lowest, is_whispers);
  return ((to_mel(frequency, is_whispers) - first) / (to_mel(highest, is_whispers) - first) *
          static_cast<double>(bins + 1)) -
         1;
}

LogMel::LogMel(const MelConfig& config)
    : _config(config),
      _window(at::hann_window(MelConfig::window)),
      _filters(filters_of(config)),
      _waves(compute_device().is_cpu() ? at::Tensor() : waves_of(config) * _window.unsqueeze(1)) {}

at::Tensor LogMel::operator()(const at::Tensor& samples) const {
  if (_config.is_whispers) {
    const std::int64_t silence =
        std::clamp<std::int64_t>(whisper_samples - samples.size(0), 0, 4 * MelConfig::window);
    const at::Tensor centred = at::reflection_pad1d(at::constant_pad_nd(samples, {0, silence}).unsqueeze(0),
                                                    {MelConfig::window / 2, MelConfig::window / 2});
    const at::Tensor levels = filtered(centred[0]).slice(0, 0, -1).log10();
    return (at::maximum(levels, levels.max() - 8) + 4) / 4;
  }
  const at::Tensor padded = at::constant_pad_nd(
      samples * _config.gain, {1, std::max<std::int64_t>(MelConfig::window - samples.size(0), 0)});
  return filtered(at::sub(padded.slice(0, 1), padded.slice(0, 0, -1), _config.preemphasis)).log_();
}

/// A GPU's FFT would make a plan for each length, which takes far longer than these.
at::Tensor LogMel::filtered_by_products(const at::Tensor& signal) const {
  const c10::impl::ExcludeDispatchKeyGuard in_float32(c10::autocast_dispatch_keyset);
  const at::Tensor frames = signal.unfold(0, MelConfig::window, MelConfig::hop).contiguous();
  const std::vector<at::Tensor> parts = frames.mm(_waves.on(signal.device())).square_().chunk(2, 1);
  return (parts[0] + parts[1])
      .pow_(_config.power / 2)
      .mm(_filters.on(signal.device()).t())
      .clamp_min_(_config.floor);
}

at::Tensor LogMel::filtered(const at::Tensor& signal) const {
  if (!signal.is_cpu()) return filtered_by_products(signal);
  const at::Tensor frames = signal.unfold(0, MelConfig::window, MelConfig::hop) * _window;
  const at::Tensor parts = at::view_as_real(at::fft_rfft(frames, _config.fft_size)).square();
  const at::Tensor energies = (parts.select(2, 0) + parts.select(2, 1)).pow(_config.power / 2).contiguous();
  // Not ops::linear, since features are cached and must not depend on --precision.
  const at::Tensor levels = at::empty({energies.size(0), _config.bins});
  ops::kernels::best_kernels().multiply(
      {energies.size(0), _config.bins, energies.size(1), ops::rows_of(energies).view(),
       ops::rows_of(_filters.on(at::kCPU)).view().transposed(), levels.data_ptr<float>(), _config.bins});
  return levels.clamp_min_(_config.floor);
}

}  // namespace zoo::speech

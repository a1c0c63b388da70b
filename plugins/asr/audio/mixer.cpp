#include "plugins/asr/audio/mixer.h"

#include <cmath>

#include "plugins/asr/audio.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

/// A channel that is correlated with the others below this would cancel them.
constexpr double inverted_correlation = -0.5;
constexpr std::size_t held_back_samples = 16'384;

}  // namespace

std::vector<float> Mixer::mix_down(std::span<const float> interleaved, int channels) {
  _signs.resize(channels, 1);
  std::vector<float> mono(interleaved.size() / channels);
  for (std::size_t i = 0; i < mono.size(); ++i) mono[i] = interleaved[i * channels];
  for (int channel = 1; channel < channels; ++channel) {
    const auto own = [&](std::size_t i) { return _signs[channel] * interleaved[(i * channels) + channel]; };
    float product = 0;
    float own_power = 0;
    float others_power = 0;
    for (std::size_t i = 0; i < mono.size(); ++i) {
      product += own(i) * mono[i];
      own_power += own(i) * own(i);
      others_power += mono[i] * mono[i];
    }
    if (product < inverted_correlation * std::sqrt(own_power) * std::sqrt(others_power)) {
      _signs[channel] *= -1;
    }
    for (std::size_t i = 0; i < mono.size(); ++i) mono[i] += own(i);
  }
  for (float& sample : mono) sample /= static_cast<float>(channels);
  return mono;
}

std::size_t Mixer::resample(std::span<const float> mono, std::vector<float>& samples) const {
  const std::size_t before = samples.size();
  const std::size_t room = (mono.size() * sample_rate / _rate) + held_back_samples;
  std::size_t made = 0;
  samples.resize(before + room);
  soxr_process(_resampler.get(), mono.data(), mono.size(), nullptr, &samples[before], room, &made);
  samples.resize(before + made);
  return made;
}

void Mixer::add(std::span<const float> interleaved, int rate, int channels, std::vector<float>& samples) {
  if (rate != _rate) {
    flush(samples);
    _rate = rate;
    if (rate != sample_rate) {
      soxr_t made = soxr_create(rate, sample_rate, 1, nullptr, nullptr, nullptr, nullptr);
      if (made == nullptr) throw InputError(cat("a recording cannot be resampled from ", rate, " Hz."));
      _resampler.reset(made, &soxr_delete);
    }
  }
  const std::vector<float> mixed = channels > 1 ? mix_down(interleaved, channels) : std::vector<float>();
  const std::span<const float> mono = channels > 1 ? std::span(mixed) : interleaved;
  if (_resampler) {
    resample(mono, samples);
  } else {
    samples.insert(samples.end(), mono.begin(), mono.end());
  }
}

void Mixer::flush(std::vector<float>& samples) {
  while (_resampler && resample({}, samples) > 0) {
  }
  _resampler.reset();
  _rate = 0;
}

}  // namespace zoo::asr

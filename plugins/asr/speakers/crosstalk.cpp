#include "plugins/asr/speakers/crosstalk.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <numeric>
#include <span>
#include <system_error>

#include "plugins/asr/voice/loudness.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

constexpr int most_channels_compared = 16;
constexpr std::size_t block_samples = sample_rate;  // So that a spectrum's lines are in hertz.
constexpr std::size_t leak_frame_samples = sample_rate / SpeakerChannel::frames_per_second;
constexpr std::int64_t lowest_hertz = 150;
constexpr std::int64_t highest_hertz = 3400;
constexpr std::size_t most_echo_frames = 3;

/// Chance gives about 0, and each block in which a leak is heard up to 1.
constexpr double least_coherence = 0.3;

// These are ratios of power.
constexpr double strongest_leak = 0.25;  // A channel with more of another is a copy of it.
constexpr double leak_margin = 4;
constexpr double faintest_leak = 1e-4;

/// Estimates how much of one channel's power comes back in another, from the blocks in which it is the
/// louder. Only what keeps its phase from block to block counts, so that a second voice does not.
class LeakMeter {
 public:
  /// Spectra, and their powers.
  void add(const at::Tensor& source, double source_power, const at::Tensor& other, double other_power) {
    if (source_power == 0 || source_power < other_power) return;
    const double weight = 1 / std::max(other_power, faintest_leak * source_power);
    const at::Tensor cross = other * source.conj() * weight;
    const at::Tensor power = source.abs().square() * weight;
    _cross = _cross + cross;
    _cross_squares = _cross_squares + cross.abs().square();
    _power = _power + power;
    _power_squares = _power_squares + power.square();
  }

  double leak() const {
    constexpr double tiny = 1e-30;
    // Without each block's product with itself, which is there by chance too.
    const at::Tensor coherent = _cross.abs().square() - _cross_squares;
    if ((coherent / (_cross_squares + tiny)).mean().item<double>() < least_coherence) return 0;
    const at::Tensor possible = _power.square() - _power_squares;
    return ((coherent / (_power + tiny)).sum() / (possible / (_power + tiny)).sum()).item<double>();
  }

 private:
  at::Tensor _cross = at::zeros({1}, at::kComplexDouble);  // These are sums, for each frequency.
  at::Tensor _cross_squares = at::zeros({1}, at::kDouble);
  at::Tensor _power = at::zeros({1}, at::kDouble);
  at::Tensor _power_squares = at::zeros({1}, at::kDouble);
};

struct ChannelSurvey {
  std::vector<float> powers;      ///< Of each frame.
  std::vector<LeakMeter> meters;  ///< For what leaks in from each channel.

  double energy() const { return std::reduce(powers.begin(), powers.end(), 0.0); }

  double power_around(std::size_t frame) const {
    const auto near =
        std::span(powers).first(std::min(frame + 2, powers.size())).subspan(frame > 0 ? frame - 1 : 0);
    return std::reduce(near.begin(), near.end(), 0.0);
  }
};

std::vector<ChannelSurvey> survey_channels(Clip clip, const std::string& name, int count) {
  std::vector<AudioReader> readers;
  readers.reserve(count);
  for (int channel = 0; channel < count; ++channel) {
    clip.channel = channel;
    readers.emplace_back(clip, name);
  }
  std::vector<ChannelSurvey> surveys(count, {.meters = std::vector<LeakMeter>(count)});
  std::vector<std::vector<float>> held(count);
  const at::Tensor taper = at::hann_window(block_samples, at::kDouble).sqrt();
  for (bool has_more = true; has_more;) {
    std::vector<at::Tensor> spectra(count);
    std::vector<double> powers(count);
    for (int channel = 0; channel < count; ++channel) {
      std::vector<float>& samples = held[channel];
      has_more = readers[channel].fill(samples, block_samples) && has_more;
      samples.resize(std::max(samples.size(), block_samples));
      for (std::size_t start = 0; start < block_samples; start += leak_frame_samples) {
        surveys[channel].powers.push_back(power_of(std::span(samples).subspan(start, leak_frame_samples)));
      }
      spectra[channel] = at::fft_rfft(at::from_blob(samples.data(), {sample_rate}) * taper)
                             .slice(0, lowest_hertz, highest_hertz);
      powers[channel] = spectra[channel].abs().square().sum().item<double>();
      samples.erase(samples.begin(), samples.begin() + sample_rate);
    }
    for (int own = 0; own < count; ++own) {
      for (int other = 0; other < count; ++other) {
        if (other != own) {
          surveys[own].meters[other].add(spectra[other], powers[other], spectra[own], powers[own]);
        }
      }
    }
  }
  return surveys;
}

void mark_crosstalk(SpeakerChannel& channel, const ChannelSurvey& own, const ChannelSurvey& source,
                    double leak) {
  for (std::size_t frame = 0; frame < own.powers.size(); ++frame) {
    for (std::size_t lag = 0; lag <= std::min(frame, most_echo_frames); ++lag) {
      if (own.power_around(frame) <
          leak_margin * std::min(leak, strongest_leak) * source.power_around(frame - lag)) {
        channel.is_crosstalk[frame] = true;
      }
    }
  }
}

}  // namespace

std::vector<SpeakerChannel> separate_channels(const Clip& clip, const std::string& name) {
  if (std::error_code ignored; clip.file == "/dev/stdin" || std::filesystem::is_other(clip.file, ignored)) {
    throw InputError(name +
                     " is a pipe, and --speakers.by channel reads a recording several times. Give a file.");
  }
  const int count = count_channels(clip, name);
  if (count > most_channels_compared) {
    throw InputError(cat(name, " has ", count, " channels, and --speakers.by channel takes ",
                         most_channels_compared, ". Choose one with --audio.channel."));
  }
  if (count == 1) return {};
  const std::vector<ChannelSurvey> surveys = survey_channels(clip, name, count);
  std::vector<SpeakerChannel> channels(count);
  for (int own = 0; own < count; ++own) {
    channels[own] = {own, std::vector<bool>(surveys[own].powers.size())};
    for (int other = 0; other < count; ++other) {
      if (other == own) continue;
      const double leak = surveys[own].meters[other].leak();
      const bool is_copy = leak > strongest_leak && surveys[own].energy() <= surveys[other].energy();
      if (is_copy || (surveys[own].powers == surveys[other].powers && surveys[own].energy() > 0)) return {};
      mark_crosstalk(channels[own], surveys[own], surveys[other], leak);
    }
  }
  return channels;
}

}  // namespace zoo::asr

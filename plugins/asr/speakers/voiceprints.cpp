#include "plugins/asr/speakers/voiceprints.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include "plugins/asr/voice/loudness.h"
#include "zoo/device.h"
#include "zoo/memory.h"

namespace zoo::asr {
namespace {

using speech::MelConfig;
using speech::SpeakerEncoder;

constexpr std::int64_t most_frames_between_windows = 50;
constexpr std::size_t windows_at_once = 96;
constexpr float window_power = 0.004F;  // -24 dB, at which the network tells voices apart best.

/// Adds the windows [frames, bins] of one stretch of speech, and a voiceprint with only its time for each.
void add_windows(std::span<const float> samples, const Interval& time, const SpeakerEncoder& encoder,
                 std::vector<at::Tensor>& windows, std::vector<Voiceprint>& prints) {
  const std::int64_t length = std::ssize(samples) / MelConfig::hop;
  if (length == 0) return;
  const at::Tensor frames = encoder.frames(at::tensor(at::ArrayRef<float>(samples.data(), samples.size())));
  const std::int64_t size = std::min(length, SpeakerEncoder::window_frames);
  const std::int64_t steps = (length - size + most_frames_between_windows - 1) / most_frames_between_windows;
  const auto start_of = [&](std::int64_t step) { return steps == 0 ? 0 : (length - size) * step / steps; };
  // Speech that is too brief for a window is repeated.
  const at::Tensor places = at::arange(-SpeakerEncoder::window_frames, 0, at::kLong).remainder(size);
  double begin = time.begin;
  for (std::int64_t step = 0; step <= steps; ++step) {
    const float power = power_of(samples.subspan(start_of(step) * MelConfig::hop, size * MelConfig::hop));
    windows.push_back(frames.index_select(0, places + start_of(step)) *
                      (window_power / std::max(power, 1e-10F)));
    const std::int64_t halfway = (start_of(step) + start_of(step + 1) + size) * MelConfig::hop / 2;
    const double end = step == steps ? time.end : time.begin + seconds_in(halfway);
    prints.push_back({.time = {begin, end}});
    begin = end;
  }
}

}  // namespace

std::size_t sample_of(const Excerpt& excerpt, double time) {
  double delay = 0;
  for (const Splice& splice : excerpt.splices) {
    if (splice.begin + splice.delay < time + seconds_in(1)) delay = splice.delay;
  }
  return std::clamp<std::int64_t>(std::llround((time - delay) * sample_rate), 0, std::ssize(excerpt.samples));
}

std::vector<Voiceprint> voiceprints_of(const Excerpt& excerpt, const SpeakerEncoder& encoder) {
  std::vector<at::Tensor> windows;
  std::vector<Voiceprint> prints;
  for (const Interval& time : excerpt.transcript.speech) {
    const auto samples = std::span(excerpt.samples).first(sample_of(excerpt, time.end));
    add_windows(samples.subspan(std::min(sample_of(excerpt, time.begin), samples.size())), time, encoder,
                windows, prints);
  }
  if (prints.empty()) return prints;
  run_in_pieces(windows.size(), windows_at_once, [&](std::size_t begin, std::size_t end) {
    const at::Tensor batch = at::stack(at::TensorList(windows).slice(begin, end - begin), 1);
    const at::Tensor embeddings = encoder(to_device(batch)).cpu().contiguous();
    const float* row = embeddings.const_data_ptr<float>();
    for (std::size_t i = begin; i < end; ++i, row += SpeakerEncoder::width) {
      prints[i].embedding.assign(row, row + SpeakerEncoder::width);
    }
  });
  return prints;
}

}  // namespace zoo::asr

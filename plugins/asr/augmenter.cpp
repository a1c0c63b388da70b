#include "plugins/asr/augmenter.h"

#include <algorithm>
#include <cmath>

#include "models/speech/recogniser.h"
#include "plugins/asr/features.h"

namespace zoo::asr {
namespace {

/// A place between two entries of an axis.
struct Between {
  Between(double place, std::int64_t size)
      : low(std::clamp<std::int64_t>(static_cast<std::int64_t>(place), 0, size - 1)),
        high(std::min(low + 1, size - 1)),
        share(static_cast<float>(std::clamp(place - static_cast<double>(low), 0.0, 1.0))) {}

  float of(const float* values) const { return values[low] + (share * (values[high] - values[low])); }

  std::int64_t low;
  std::int64_t high;
  float share;
};

void mask(const at::Tensor& frames, std::int64_t axis, double max_width, Random& random) {
  const std::int64_t width =
      std::min<std::int64_t>(std::llround(random.uniform() * max_width), frames.size(axis));
  frames.narrow(axis, static_cast<std::int64_t>(random.below(frames.size(axis) - width + 1)), width).zero_();
}

}  // namespace

at::Tensor Augmenter::change_speed(const at::Tensor& frames, std::int64_t least_frames,
                                   Random& random) const {
  // Playing faster both shortens and raises the voice. Here the two are drawn apart.
  const double tempo = 1 + (_options.speed * ((2 * random.uniform()) - 1));
  const double pitch = 1 + (_options.speed * ((2 * random.uniform()) - 1));
  const std::int64_t before = frames.size(0);
  const std::int64_t count = std::clamp<std::int64_t>(std::llround(static_cast<double>(before) / tempo),
                                                      std::min(least_frames, before),
                                                      _mel.is_whispers ? speech::whisper_frames : INT64_MAX);
  std::vector<Between> bins;
  bins.reserve(_mel.bins);
  for (std::int64_t bin = 0; bin < _mel.bins; ++bin) {
    bins.emplace_back(_mel.bin_of(_mel.frequency_of(static_cast<double>(bin)) / pitch), _mel.bins);
  }

  at::Tensor result = at::empty({count, _mel.bins});
  const float* in = frames.const_data_ptr<float>();
  float* out = result.data_ptr<float>();
  for (std::int64_t frame = 0; frame < count; ++frame) {
    // The nearest frame, since a mean of two would be smoother than any real one.
    const float* nearest = in + ((((2 * frame) + 1) * before / (2 * count)) * _mel.bins);
    for (const Between& bin : bins) *out++ = bin.of(nearest);
  }
  return result;
}

at::Tensor Augmenter::operator()(const at::Tensor& frames, std::int64_t least_frames, std::uint64_t epoch,
                                 Random random) const {
  at::Tensor result = frames.to(at::kFloat, /*non_blocking=*/false, /*copy=*/true);
  if (_options.speed > 0) result = change_speed(result, least_frames, random);
  const double strength =
      _options.ramp_epochs > 0 ? std::min(static_cast<double>(epoch) / _options.ramp_epochs, 1.0) : 1;
  for (std::int64_t i = 0; i < _options.frequency_masks; ++i) {
    mask(result, 1, strength * _options.frequency_width, random);
  }
  const auto length = static_cast<double>(result.size(0));
  const auto masks =
      static_cast<std::int64_t>((_options.time_masks * length / frames_per_second) + random.uniform());
  for (std::int64_t i = 0; i < masks; ++i) {
    mask(result, 0, strength * std::min(_options.time_width, length / 5), random);
  }
  return result;
}

}  // namespace zoo::asr

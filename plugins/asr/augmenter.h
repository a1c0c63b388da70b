#pragma once

#include "models/speech/log_mel.h"
#include "zoo/random.h"
#include "zoo/settings.h"

namespace zoo::asr {

/// Changes the speed of an utterance's frames, and masks some (SpecAugment). Working on frames keeps one copy
/// in the cache, and lets every epoch draw another speed.
class Augmenter {
 public:
  Augmenter(const Settings& settings, const speech::MelConfig& mel);

  /// [frames, bins], in and out. It never speeds up to fewer than `least_frames`.
  at::Tensor operator()(const at::Tensor& frames, std::int64_t least_frames, std::uint64_t epoch,
                        Random random) const;

 private:
  at::Tensor change_speed(const at::Tensor& frames, std::int64_t least_frames, Random& random) const;

  speech::MelConfig _mel;
  double _speed;
  std::int64_t _frequency_masks;
  std::int64_t _frequency_width;
  double _time_masks;
  std::int64_t _time_width;
  double _ramp_epochs;
};

}  // namespace zoo::asr

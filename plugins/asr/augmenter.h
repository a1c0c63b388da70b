#pragma once

#include "models/speech/log_mel.h"
#include "zoo/random.h"

namespace zoo::asr {

/// Changes the speed of an utterance's frames, and masks some (SpecAugment). Working on frames keeps one copy
/// in the cache, and lets every epoch draw another speed.
class Augmenter {
 public:
  struct Options {
    double speed = 0;
    std::int64_t frequency_masks = 0;
    double frequency_width = 0;
    double time_masks = 0;  ///< For each second.
    double time_width = 0;
    double ramp_epochs = 0;
  };

  Augmenter(const Options& options, const speech::MelConfig& mel) : _options(options), _mel(mel) {}

  /// [frames, bins], in and out. It never speeds up to fewer than `least_frames`.
  at::Tensor operator()(const at::Tensor& frames, std::int64_t least_frames, std::uint64_t epoch,
                        Random random) const;

 private:
  at::Tensor change_speed(const at::Tensor& frames, std::int64_t least_frames, Random& random) const;

  Options _options;
  speech::MelConfig _mel;
};

}  // namespace zoo::asr

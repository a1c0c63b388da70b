#pragma once

#include <span>

#include "models/speech/log_mel.h"
#include "models/speech/subsampler.h"

namespace zoo::asr {

constexpr double frames_per_second = 100;

/// Log-mel frames [frames, bins] in half precision, as the cache holds them, so that prediction sees the
/// same. Whisper's stay in float32, to agree with its makers' to the token.
class Frontend {
 public:
  Frontend(const speech::MelConfig& config, bool removes_mean)
      : _log_mel(config), _removes_mean(removes_mean) {}

  const speech::MelConfig& config() const { return _log_mel.config(); }

  at::Tensor operator()(std::span<const float> samples) const;

 private:
  speech::LogMel _log_mel;
  bool _removes_mean;
};

/// As float32, each with its last frame repeated up to a length that the network takes.
transformer::Sequences pack_features(std::span<const at::Tensor> utterances);

}  // namespace zoo::asr

#pragma once

#include <cstdint>
#include <span>

#include "models/speech/log_mel.h"
#include "models/speech/subsampler.h"
#include "models/speech/wave_encoder.h"

namespace zoo::asr {

constexpr double frames_per_second = 100;

/// As float32, each with its last frame repeated up to a length that the networks on log-mel frames take.
transformer::Sequences pack_features(std::span<const at::Tensor> utterances);

/// Turns samples into the frames [frames, bins] that the cache holds and a network is given.
class Frontend {
 public:
  virtual ~Frontend() = default;

  /// It may compute them on `device`, and leave them there.
  virtual at::Tensor operator()(std::span<const float> samples, at::Device device) const = 0;
  virtual transformer::Sequences pack(std::span<const at::Tensor> utterances) const = 0;

  virtual double frame_rate() const = 0;
  /// The fewest in which CTC can spell these tokens.
  virtual std::int64_t least_frames_for(std::span<const std::int64_t> tokens) const = 0;
  /// Null unless the frames are log-mel spectra.
  virtual const speech::MelConfig* mel() const { return nullptr; }
};

/// Log-mel frames in half precision, as the cache holds them, so that prediction sees the same. Whisper's
/// stay in float32, to agree with its makers' to the token.
class MelFrontend : public Frontend {
 public:
  MelFrontend(const speech::MelConfig& config, bool removes_mean)
      : _log_mel(config), _removes_mean(removes_mean) {}

  at::Tensor operator()(std::span<const float> samples, at::Device device) const override;
  transformer::Sequences pack(std::span<const at::Tensor> utterances) const override {
    return pack_features(utterances);
  }
  double frame_rate() const override { return frames_per_second; }
  std::int64_t least_frames_for(std::span<const std::int64_t> tokens) const override;
  const speech::MelConfig* mel() const override { return &_log_mel.config(); }

 private:
  speech::LogMel _log_mel;
  bool _removes_mean;
};

/// Each sample is a frame, for a network that does its own `framing`.
class WaveFrontend : public Frontend {
 public:
  explicit WaveFrontend(const speech::Framing& framing) : _framing(framing) {}

  at::Tensor operator()(std::span<const float> samples, at::Device device) const override;
  transformer::Sequences pack(std::span<const at::Tensor> utterances) const override;
  double frame_rate() const override { return speech::MelConfig::sample_rate; }
  std::int64_t least_frames_for(std::span<const std::int64_t> tokens) const override;

  /// From one of the network's outputs to the next.
  double output_seconds() const { return static_cast<double>(_framing.hop) / speech::MelConfig::sample_rate; }

 private:
  speech::Framing _framing;
};

}  // namespace zoo::asr

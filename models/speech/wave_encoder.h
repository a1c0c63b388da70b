#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "models/transformer/attention.h"

namespace zoo::speech {

/// How samples become frames: each frame sees `window` of them, and starts `hop` after the one before.
struct Framing {
  std::int64_t window = 1;
  std::int64_t hop = 1;

  std::int64_t frames_in(std::int64_t samples) const { return ((samples - window) / hop) + 1; }
  std::int64_t samples_for(std::int64_t frames) const { return window + ((frames - 1) * hop); }
};

struct WaveEncoderConfig {
  struct Convolution {
    std::int64_t channels = 0;
    std::int64_t taps = 0;
    std::int64_t stride = 0;
  };

  std::vector<Convolution> convolutions;
  /// A layer norm after each convolution; or else a norm of each channel over time, after the first alone.
  bool has_layer_norms = false;

  Framing framing() const;
};

/// wav2vec 2.0's feature encoder: strided convolutions over the samples, each as a matrix product. Its
/// weights are fixed, as they are when its makers fine-tune, so it keeps nothing for a backward pass.
class WaveEncoder : public transformer::Layer {
 public:
  explicit WaveEncoder(const WaveEncoderConfig& config);

  /// [samples] to [frames, channels]. Less than one window is padded to that.
  transformer::Sequences operator()(const transformer::Sequences& samples) const;

 private:
  struct Filters {
    at::Tensor weight;  ///< [channels, taps]
    at::Tensor bias;
  };

  at::Tensor prepared(const at::Tensor& recording) const;
  Filters normalising_filters(const at::Tensor& recording) const;
  at::Tensor convolve(const at::Tensor& samples, const Filters& first) const;

  WaveEncoderConfig _config;
  Framing _framing;
  at::Tensor _standardises;  // 1 if each recording is first given a mean of 0 and a variance of 1, else 0.
  Filters _first;            // Too shallow to gain from packing or int8.
  at::Tensor _channel_gain;  // Undefined with layer norms, as is the shift.
  at::Tensor _channel_shift;
  std::vector<std::shared_ptr<transformer::Linear>> _later;
  std::vector<std::shared_ptr<transformer::LayerNorm>> _norms;
};

}  // namespace zoo::speech

#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

#include "models/speech/log_mel.h"

namespace zoo::speech {

/// Resemblyzer's network, after Wan et al., "Generalized end-to-end loss for speaker verification" (2018):
/// LSTMs over mel power. It only predicts.
class SpeakerEncoder {
 public:
  static constexpr std::int64_t bins = 40;
  static constexpr std::int64_t width = 256;
  static constexpr std::int64_t window_frames = 160;  ///< What it was trained on.

  /// As torch.nn.LSTM has them, with the two biases added up.
  struct Layer {
    at::Tensor input_weight;
    at::Tensor state_weight;
    at::Tensor bias;
  };

  /// The tensors are on the CPU.
  SpeakerEncoder(std::vector<Layer> layers, at::Tensor output_weight, at::Tensor output_bias);

  /// [samples] to [frames, bins], on the CPU. Frame i is centred on sample i * MelConfig::hop.
  at::Tensor frames(const at::Tensor& samples) const;

  /// [frames, windows, bins] on any device to [windows, width]: of length 1, and nowhere negative.
  at::Tensor operator()(const at::Tensor& windows) const;

 private:
  LogMel _mel;
  std::vector<Layer> _layers;
  at::Tensor _output_weight;
  at::Tensor _output_bias;
};

}  // namespace zoo::speech

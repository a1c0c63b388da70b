#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "models/speech/wave_encoder.h"
#include "models/transformer/encoder.h"

namespace zoo::speech {

struct Wav2Vec2Config {
  WaveEncoderConfig features;
  transformer::LayerConfig layer;
  std::int64_t layers = 0;
  /// Of the convolution that tells the frames their order.
  std::int64_t position_taps = 0;
  std::int64_t position_groups = 0;

  double projection_dropout = 0;
  double masked_share = 0;  ///< Of the frames in training, were no two masks to overlap.
  std::int64_t mask_frames = 0;
};

/// Baevski and others, 2020: a Transformer over frames that convolutions make of the samples.
class Wav2Vec2 : public transformer::Layer {
 public:
  explicit Wav2Vec2(const Wav2Vec2Config& config);

  /// [samples] to [frames, width]. Unless `layers` is null, it receives each layer's input, and the result.
  transformer::Sequences operator()(const transformer::Sequences& samples,
                                    std::vector<at::Tensor>* layers = nullptr) const;

  const Wav2Vec2Config& config() const { return _config; }

 private:
  /// [frames, 1], true in the masks. It is drawn on the CPU.
  at::Tensor draw_masks(const ops::Ragged& spans) const;

  Wav2Vec2Config _config;
  std::shared_ptr<WaveEncoder> _features;
  std::shared_ptr<transformer::LayerNorm> _feature_norm;
  std::shared_ptr<transformer::Linear> _projection;
  at::Tensor _masked_frame;
  at::Tensor _position_weight;
  at::Tensor _position_bias;
  std::shared_ptr<transformer::LayerNorm> _norm;  // Before post-norm layers, or after pre-norm ones.
  std::vector<std::shared_ptr<transformer::EncoderLayer>> _layers;
};

}  // namespace zoo::speech

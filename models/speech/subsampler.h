#pragma once

#include "models/transformer/attention.h"

namespace zoo::speech {

using transformer::Linear;
using transformer::Sequences;

/// Over the rows of [rows, ..., width], so it never sees padding.
class BatchNorm : public transformer::Layer {
 public:
  explicit BatchNorm(std::int64_t width);

  at::Tensor operator()(const at::Tensor& x) const;

 private:
  at::Tensor _weight;
  at::Tensor _bias;
  at::Tensor _mean;
  at::Tensor _variance;
};

/// Two 3 x 3 convolutions of stride 2, each with a ReLU and without padding: four times fewer frames.
class Subsampler : public transformer::Layer {
 public:
  static constexpr std::int64_t channels = 32;

  /// Every sequence must have a multiple of 4 frames, and 8 or more.
  static constexpr std::int64_t frames_after(std::int64_t frames) { return (frames / 4) - 1; }
  static constexpr std::int64_t frames_needed(std::int64_t outputs) { return 4 * (outputs + 1); }
  static constexpr std::int64_t width_after(std::int64_t bins) {
    return (((bins - 1) / 2) - 1) / 2 * channels;
  }

  explicit Subsampler(bool has_batch_norm);

  Sequences operator()(const Sequences& features) const;

 private:
  std::shared_ptr<Linear> _first;
  std::shared_ptr<Linear> _second;
  std::vector<std::shared_ptr<BatchNorm>> _norms;
};

}  // namespace zoo::speech

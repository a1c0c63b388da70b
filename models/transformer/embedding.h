#pragma once

#include "models/transformer/basic_layers.h"

namespace zoo::transformer {

/// [count, width] for the positions from `first` on: sines, then cosines, of position / 10000^(2i / width).
at::Tensor sinusoids(std::int64_t first, std::int64_t count, std::int64_t width);

/// Token embeddings times sqrt(width), plus sinusoids unless attention knows distances.
class Embedding : public Layer {
 public:
  Embedding(std::int64_t vocabulary, const LayerConfig& config);

  /// `tokens` and `positions` are [elements]; the positions are on the CPU.
  at::Tensor operator()(const at::Tensor& tokens, const at::Tensor& positions) const;

  at::Tensor weight;

 private:
  LayerConfig _config;
};

}  // namespace zoo::transformer

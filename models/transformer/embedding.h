#pragma once

#include <span>

#include "models/ops/ragged.h"
#include "models/transformer/basic_layers.h"
#include "models/transformer/sinusoids.h"

namespace zoo::transformer {

/// Token embeddings, plus positions unless attention knows distances.
class Embedding : public Layer {
 public:
  Embedding(std::int64_t vocabulary, const LayerConfig& config);
  /// With another's tokens, which that one saves, but with positions and a norm of its own.
  Embedding(at::Tensor shared_weight, const LayerConfig& config);

  /// `tokens` is [elements].
  at::Tensor operator()(const at::Tensor& tokens, const ops::Ragged& spans) const;

  /// What is added at each of the first positions, [count, width]. Undefined if nothing is.
  at::Tensor places(std::int64_t count) const;

  /// For a step of decoding, where each token gets the row of `table`, from `places`, at its position.
  at::Tensor step(std::span<const std::int64_t> tokens, std::span<const std::int64_t> positions,
                  const at::Tensor& table) const;
  /// The same with both on the device.
  at::Tensor step(const at::Tensor& tokens, const at::Tensor& positions, const at::Tensor& table) const;

  at::Tensor weight;

 private:
  void add_own_parts();
  at::Tensor normed(const at::Tensor& x) const { return _norm ? (*_norm)(x) : x; }
  at::Tensor look_up(std::span<const std::int64_t> tokens) const;
  at::Tensor look_up(const at::Tensor& tokens) const;

  LayerConfig _config;
  double _scale;
  Sinusoids _sinusoids{_config.width, _config.positions == Positions::FairseqSinusoids};
  at::Tensor _places;                // If they are learnt.
  std::shared_ptr<LayerNorm> _norm;  // May be null.
};

}  // namespace zoo::transformer

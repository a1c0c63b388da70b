#pragma once

#include "models/transformer/decoder.h"
#include "models/transformer/encoder.h"

namespace zoo::quality {

using transformer::Sequences;

/// The bilingual expert (Fan and others, 2019): it predicts each token of a translation from the source and
/// from all the other tokens. A target sequence has a marker at each end.
class Expert : public transformer::Layer {
 public:
  struct Config {
    transformer::LayerConfig layer;
    std::int64_t layers = 2;
    std::int64_t source_vocabulary = 0;
    std::int64_t target_vocabulary = 0;
  };

  /// Each has a row for each token. Those of the markers mean nothing.
  struct Features {
    Sequences memory;   ///< Of the source.
    at::Tensor states;  ///< [tokens, 2 * width]: both decoders' at the token, which they have seen.
    at::Tensor latent;  ///< [tokens, width]: what is expected there, without having seen it.
  };

  static constexpr std::int64_t mismatch_width = 4;

  explicit Expert(const Config& config);

  Features read(const Sequences& source, const Sequences& target) const;

  /// `words` lists the rows that are no markers.
  ops::SequenceLoss loss(const Features& features, const at::Tensor& tokens, const at::Tensor& words,
                         double smoothing) const;

  /// [tokens, width]: the latent times the token's embedding.
  at::Tensor agreement(const Features& features, const at::Tensor& tokens) const;
  /// [tokens, mismatch_width]: the token's log probability, the highest one, their difference, and whether
  /// that is 0. Only a few rows of logits exist at a time, and there is no gradient.
  at::Tensor mismatch(const Features& features, const at::Tensor& tokens) const;

 private:
  std::shared_ptr<transformer::Embedding> _source_embedding;
  std::shared_ptr<transformer::Embedding> _target_embedding;
  std::shared_ptr<transformer::Encoder> _encoder;
  std::shared_ptr<transformer::Decoder> _forward;
  std::shared_ptr<transformer::Decoder> _backward;
  std::shared_ptr<transformer::Linear> _join;
  std::shared_ptr<transformer::LayerNorm> _norm;
  std::shared_ptr<transformer::Linear> _output;
};

}  // namespace zoo::quality

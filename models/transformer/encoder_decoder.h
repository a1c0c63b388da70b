#pragma once

#include "models/transformer/decoder.h"
#include "models/transformer/encoder.h"

namespace zoo::transformer {

/// The Transformer of "Attention Is All You Need", from tokens to tokens.
class EncoderDecoder : public Layer {
 public:
  explicit EncoderDecoder(const EncoderDecoderConfig& config);

  /// The decoder's memory, from token ids [elements].
  Sequences encode(const Sequences& tokens) const;

  const Decoder& decoder() const { return *_decoder; }

 private:
  std::shared_ptr<Embedding> _source_embedding;
  std::shared_ptr<Encoder> _encoder;
  std::shared_ptr<Decoder> _decoder;
};

}  // namespace zoo::transformer

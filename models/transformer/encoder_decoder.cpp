#include "models/transformer/encoder_decoder.h"

namespace zoo::transformer {

EncoderDecoder::EncoderDecoder(const EncoderDecoderConfig& config) {
  const bool is_shared = config.tying == Tying::All;
  _source_embedding =
      add<Embedding>(is_shared ? "embedding" : "source_embedding", config.source_vocabulary, config.layer);
  const auto target_embedding =
      is_shared ? _source_embedding
                : add<Embedding>("target_embedding", config.target_vocabulary, config.layer);
  _encoder = add<Encoder>("encoder", config.layer, config.encoder_layers);
  _decoder = add<Decoder>("decoder", config.layer, config.decoder_layers, target_embedding,
                          config.tying != Tying::None);
}

Sequences EncoderDecoder::encode(const Sequences& tokens) const {
  return (*_encoder)({(*_source_embedding)(tokens.rows, tokens.spans), tokens.spans});
}

}  // namespace zoo::transformer

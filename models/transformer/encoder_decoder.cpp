#include "models/transformer/encoder_decoder.h"

namespace zoo::transformer {

EncoderDecoder::EncoderDecoder(const EncoderDecoderConfig& config) {
  const bool is_shared = config.tying == Tying::All;
  _source_embedding =
      add<Embedding>(is_shared ? "embedding" : "source_embedding", config.source_vocabulary, config.layer);
  std::shared_ptr<Embedding> target_embedding = _source_embedding;
  if (!is_shared) {
    target_embedding = add<Embedding>("target_embedding", config.target_vocabulary, config.layer);
  } else if (config.layer.positions == Positions::Learnt || config.layer.norms_embedding) {
    target_embedding = add<Embedding>("target_embedding", _source_embedding->weight, config.layer);
  }
  _encoder = add<Encoder>("encoder", config.layer, config.encoder_layers);
  _decoder = add<Decoder>("decoder", config.layer, config.decoder_layers, target_embedding,
                          config.tying != Tying::None);
}

Sequences EncoderDecoder::encode(const Sequences& tokens) const {
  return (*_encoder)({(*_source_embedding)(tokens.rows, tokens.spans), tokens.spans});
}

}  // namespace zoo::transformer

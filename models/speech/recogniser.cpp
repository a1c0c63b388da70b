#include "models/speech/recogniser.h"

#include "models/transformer/decoder_steps.h"

namespace zoo::speech {
namespace {

class TransformerDecoder : public Decoder {
 public:
  explicit TransformerDecoder(const Config& config)
      : _stack(add<transformer::Decoder>(
            "stack", config.layer, config.decoder_layers,
            add<transformer::Embedding>("embedding", config.vocabulary, config.layer),
            /*ties_output=*/config.kind == Config::Kind::Whisper)) {}

  ops::SequenceLoss loss(const Sequences& tokens, const at::Tensor& targets, const Sequences& memory,
                         double smoothing) const override {
    return _stack->loss(tokens, targets, memory, smoothing);
  }

  std::unique_ptr<search::StepModel> steps(const Sequences& memory) const override {
    return std::make_unique<transformer::DecoderSteps>(*_stack, memory);
  }

  const transformer::Decoder* as_transformer() const override { return _stack.get(); }

 private:
  std::shared_ptr<transformer::Decoder> _stack;
};

}  // namespace

Recogniser::Recogniser(const Config& config) {
  if (config.kind == Config::Kind::ListenAttendSpell) {
    _encoder = register_module("encoder", make_listener(config));
    _decoder = register_module("decoder", make_speller(config, _encoder->width()));
  } else {
    _encoder = register_module("encoder", config.kind == Config::Kind::Whisper ? make_whisper_encoder(config)
                                                                               : make_conformer(config));
    _decoder = register_module("decoder", std::make_shared<TransformerDecoder>(config));
  }
  if (config.has_ctc) _ctc = add<Linear>("ctc", _encoder->width(), config.vocabulary);
}

}  // namespace zoo::speech

#pragma once

#include <memory>

#include "models/ops/projected_loss.h"
#include "models/search/beam_search.h"
#include "models/speech/subsampler.h"

namespace zoo::transformer {
class Decoder;
}

namespace zoo::speech {

inline constexpr std::int64_t whisper_frames = 3000;
inline constexpr std::int64_t whisper_text_places = 448;

struct Config {
  enum class Kind : std::uint8_t { Conformer, ListenAttendSpell, Whisper };

  Kind kind = Kind::Conformer;
  std::int64_t bins = 40;
  std::int64_t vocabulary = 0;
  std::int64_t encoder_layers = 6;
  std::int64_t decoder_layers = 2;
  /// Its width is also that of the LSTMs.
  transformer::LayerConfig layer;
  std::int64_t kernel = 15;  ///< Of the Conformer's convolutions.
  bool is_macaron = false;
  std::int64_t embedding = 96;  ///< Of the LSTM decoder, as is `attention`.
  std::int64_t attention = 128;
  bool has_ctc = true;
};

class Encoder : public transformer::Layer {
 public:
  /// [frames, bins], as a Subsampler needs them, to [frames / 4, width].
  virtual Sequences operator()(const Sequences& features) const = 0;
  virtual std::int64_t width() const = 0;
  /// Whether Whisper hears every clip as 30 s, as it was trained to, and does at first.
  virtual void pad_to_window(bool /*pads*/) {}
};

class Decoder : public transformer::Layer {
 public:
  /// `targets` holds the token that follows each of `tokens`.
  virtual ops::SequenceLoss loss(const Sequences& tokens, const at::Tensor& targets, const Sequences& memory,
                                 double smoothing) const = 0;
  virtual std::unique_ptr<search::StepModel> steps(const Sequences& memory) const = 0;
  /// Null if it is of another kind.
  virtual const transformer::Decoder* as_transformer() const { return nullptr; }
};

std::shared_ptr<Encoder> make_conformer(const Config& config);
/// It takes at most `whisper_frames`, repeats the last frame to pad, and gives half as many.
std::shared_ptr<Encoder> make_whisper_encoder(const Config& config);
/// The two halves of Listen, Attend and Spell.
std::shared_ptr<Encoder> make_listener(const Config& config);
std::shared_ptr<Decoder> make_speller(const Config& config, std::int64_t memory_width);

/// An encoder, a decoder that attends to it, and perhaps a CTC head.
class Recogniser : public transformer::Layer {
 public:
  explicit Recogniser(const Config& config);

  const Encoder& encoder() const { return *_encoder; }
  Encoder& encoder() { return *_encoder; }
  const Decoder& decoder() const { return *_decoder; }

  /// Log-probabilities [frames, vocabulary].
  Sequences ctc(const Sequences& memory) const { return {(*_ctc)(memory.rows).log_softmax(1), memory.spans}; }

 private:
  std::shared_ptr<Encoder> _encoder;
  std::shared_ptr<Decoder> _decoder;
  std::shared_ptr<Linear> _ctc;
};

}  // namespace zoo::speech

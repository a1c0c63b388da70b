#pragma once

#include <functional>
#include <vector>

#include "plugins/asr/settings.h"
#include "plugins/asr/wav2vec2/alphabet.h"
#include "plugins/asr/words/word_transcriber.h"

namespace zoo::asr {

/// Reads text off a CTC head. A pause between words ends a phrase, whose times are those of its letters.
class CtcTranscriber : public WordTranscriber {
 public:
  /// From samples to log-probabilities [frames, letters].
  using Network = std::function<transformer::Sequences(const transformer::Sequences& samples)>;

  /// It refers to the alphabet.
  CtcTranscriber(Network network, double frame_seconds, const Alphabet& alphabet, const Settings& settings);

  std::vector<Recognition> operator()(const transformer::Sequences& samples,
                                      const TranscriptionOptions& options) const override;
  /// The same, from what the network gave.
  std::vector<Recognition> read(const transformer::Sequences& frames,
                                const TranscriptionOptions& options) const;

 private:
  Recognition read_recording(const at::Tensor& frames, const search::PhraseBias& bias,
                             bool has_word_times) const;

  Network _network;
  double _frame_seconds;
  const Alphabet& _alphabet;
  DecodeSettings _settings;
};

}  // namespace zoo::asr

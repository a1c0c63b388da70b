#pragma once

#include <span>
#include <vector>

#include "models/speech/token_times.h"
#include "plugins/asr/transcript.h"
#include "plugins/asr/whisper/conventions.h"
#include "plugins/asr/words/lexicon.h"

namespace zoo::asr {

/// Times words as Whisper's makers do. It refers to the decoder and the conventions.
class WordTimer {
 public:
  /// What the phrases were heard in.
  struct Window {
    at::Tensor memory;
    Interval time;  ///< Without padding.
    Token language = 0;
    bool translates = false;
  };

  WordTimer(const speech::Decoder& decoder, const speech::Config& config,
            const WhisperConventions& conventions, Lexicon lexicon);

  void operator()(std::span<Phrase> phrases, const Window& window) const;

 private:
  speech::Dictation dictation_of(std::span<const Phrase> phrases, const Window& window) const;

  const speech::Decoder& _decoder;
  const speech::WhisperTokens& _tokens;
  Lexicon _lexicon;
  std::vector<speech::AttentionHead> _heads;
};

}  // namespace zoo::asr

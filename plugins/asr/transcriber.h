#pragma once

#include <memory>

#include "models/speech/recogniser.h"
#include "plugins/asr/transcript.h"
#include "zoo/route.h"
#include "zoo/settings.h"

namespace zoo::asr {

/// What may differ from one recording to the next. Only Whisper heeds the first six.
struct TranscriptionOptions {
  std::string language;  ///< Empty to detect it.
  bool translates = false;
  bool has_timestamps = false;
  std::string prompt;
  double temperature = 0;
  bool is_excerpt = false;  ///< It was cut from a longer recording.
  bool has_word_times = false;
  std::vector<std::string> hot_words;

  auto operator<=>(const TranscriptionOptions&) const = default;
};

/// Turns features into text, for prediction and for validation alike.
class Transcriber {
 public:
  virtual ~Transcriber() = default;

  /// Those of the settings, with a request's fields on top.
  virtual TranscriptionOptions options_for(const Fields& fields) const = 0;

  /// Whether it takes `has_word_times`.
  virtual bool can_time_words() const = 0;

  /// The language to name where nothing was heard, or the model does not tell.
  virtual std::string presumed_language(const TranscriptionOptions& /*options*/) const { return "unknown"; }

  virtual std::vector<Recognition> operator()(const transformer::Sequences& features,
                                              const TranscriptionOptions& options) const = 0;
};

/// For the networks that zoo trains from scratch.
std::unique_ptr<Transcriber> make_transcriber(const speech::Recogniser& network, Vocabulary vocabulary,
                                              const Settings& settings);

}  // namespace zoo::asr

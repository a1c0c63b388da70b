#pragma once

#include <memory>
#include <optional>
#include <string>

#include "models/speech/speaker_encoder.h"
#include "plugins/asr/listening.h"
#include "plugins/asr/speakers/channels.h"
#include "plugins/asr/speakers/settings.h"
#include "zoo/predictor.h"

namespace zoo::asr {

/// Who spoke: a predictor's one member for that. Each function passes things on as they are unless `are_on`.
class Speakers {
 public:
  /// `are_needed` is needs_speakers of the output's extension. Throws an InputError if the settings clash.
  Speakers(const Settings& settings, bool are_needed);

  /// If so, phrases and words must be timed, as for subtitles.
  bool are_on() const { return _encoder.has_value(); }

  /// In place of Listener::open. The result has `next(options)`, in place of Listener::next, and
  /// `coverage()`.
  ChannelSplitter open(const Listener& listener, const Clip& clip, const std::string& name) const;

  /// In Predictor::predict, for each Excerpt and what Listener::transcribe made of it.
  void add_voiceprints(const Excerpt& excerpt, Transcript& transcript) const;

  /// The writer then gets each recording once that has ended, with its speakers.
  std::unique_ptr<ResultWriter> label(std::unique_ptr<ResultWriter> writer) const;

  /// For Predictor::scorer. It is null unless the inputs have `turns`, and else turns speakers on, so ask
  /// `are_on` in Predictor::open_with and not before.
  std::unique_ptr<Scorer> scorer(const Inputs& inputs);

 private:
  void turn_on();

  SpeakerSettings _settings;
  std::optional<speech::SpeakerEncoder> _encoder;  // While they are on.
};

}  // namespace zoo::asr

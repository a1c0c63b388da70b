#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "plugins/asr/features.h"
#include "plugins/asr/pauses.h"
#include "plugins/asr/transcriber.h"
#include "plugins/asr/voice/cutting.h"
#include "plugins/asr/voice/splitter.h"

namespace zoo::asr {

/// The model's own way, under VoiceSettings. Throws an InputError if one of those would have no effect.
Cutting with_voice_settings(Cutting cutting, const Settings& settings);

/// Cuts one recording into stretches.
class Splitter {  // NOLINT(bugprone-exception-escape): its variant always has a value.
 public:
  using Kind = std::variant<PauseSplitter, VoiceSplitter>;

  explicit Splitter(Kind kind) : _kind(std::move(kind)) {}

  /// Until one is the last.
  Stretch next();
  Coverage coverage() const;

 private:
  Kind _kind;
};

/// A stretch on its way to the model.
struct Excerpt {
  Transcript transcript;  ///< Without its text.
  std::vector<float> samples;
  TranscriptionOptions options;
  std::vector<Splice> splices;  ///< None if nothing was cut out of `samples`.

  /// From `transcript.begin`.
  double time_of(double seconds_into_samples) const;
};

/// The way from a recording to its text, which prediction and evaluation share.
struct Listener {
  const Frontend& frontend;
  std::unique_ptr<Transcriber> transcriber;
  Cutting cutting;
  const Vocabulary* vocabulary = nullptr;  ///< Needed to fill windows, whose phrases may have to be parted.

  Splitter open(const Clip& clip, const std::string& name) const;
  /// Its times count from the clip's start.
  Excerpt next(Splitter& splitter, TranscriptionOptions options) const;
  std::vector<Transcript> transcribe(std::span<const Excerpt* const> excerpts) const;

  /// All of the above.
  std::string text_of(const Clip& clip) const;

  /// Whether the model would be given anything else than this clip of at most `max_seconds` as it is.
  bool alters_short(const Clip& clip) const;
};

}  // namespace zoo::asr

#pragma once

#include "plugins/asr/features.h"
#include "plugins/asr/pauses.h"
#include "plugins/asr/transcriber.h"

namespace zoo::asr {

/// How recordings are cut up for the model.
struct Cutting {
  double max_seconds = 0;
  bool fills_windows = false;  ///< See PauseSplitter.
  /// Whether the model is asked to time its phrases for subtitles and long recordings.
  bool times_when_needed = false;
  bool marks_excerpts = false;  ///< Which keeps them from sharing a batch with whole clips.
};

/// A stretch on its way to the model.
struct Excerpt {
  Transcript transcript;  ///< Without its text.
  std::vector<float> samples;
  TranscriptionOptions options;
};

/// The way from a recording to its text, which prediction and evaluation share.
struct Listener {
  const Frontend& frontend;
  std::unique_ptr<Transcriber> transcriber;
  Cutting cutting;

  PauseSplitter open(const Clip& clip, const std::string& name) const;
  /// Its times count from the clip's start.
  Excerpt next(PauseSplitter& splitter, TranscriptionOptions options) const;
  std::vector<Transcript> transcribe(std::span<const Excerpt* const> excerpts) const;

  /// All of the above.
  std::string text_of(const Clip& clip) const;
};

}  // namespace zoo::asr

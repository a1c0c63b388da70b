#pragma once

#include <cstdint>

namespace zoo::asr {

/// When a detector finds the speech. Else a recording is cut by its loudness alone.
enum class Detection : std::uint8_t { Never, WhenLong, Always };

/// How recordings are cut up for the model.
struct Cutting {
  double max_seconds = 0;
  bool fills_windows = false;  ///< For a model whose work is the same for any length up to `max_seconds`.
  /// Whether the model is asked to time its phrases for subtitles and long recordings.
  bool times_when_needed = false;
  bool marks_excerpts = false;  ///< Which keeps them from sharing a batch with whole clips.
  Detection detection = Detection::WhenLong;
  double voice_threshold = 0.5;
  bool cuts_at_every_pause = false;  ///< Even in a clip that the model could hear whole.
};

}  // namespace zoo::asr

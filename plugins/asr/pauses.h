#pragma once

#include <span>

#include "plugins/asr/audio.h"

namespace zoo::asr {

/// Whether the loudness never rises enough above its floor to be speech.
bool is_silent(std::span<const float> samples);

/// Raises the turns between pauses that are far quieter than the loudest, which Whisper would pass over.
void even_out_turns(std::span<float> samples);

/// A stretch of a recording.
struct Stretch {
  std::vector<float> samples;
  double begin = 0;  ///< In seconds from the clip's start.
  bool is_last = false;
  bool is_pause = false;  ///< Far quieter than the speech so far, whatever breaths and clicks it holds.

  double end() const { return begin + (static_cast<double>(samples.size()) / sample_rate); }
};

/// Cuts a recording that is longer than `max_seconds` at its pauses, and holds little more than that at a
/// time.
class PauseSplitter {
 public:
  /// If it `fills`, stretches are as long as a quiet moment near their end allows, and not cut at each long
  /// pause.
  PauseSplitter(const Clip& clip, const std::string& name, double max_seconds, bool fills);

  /// Until one is the last.
  Stretch next();

  Coverage coverage() const { return _reader.coverage(); }

 private:
  AudioReader _reader;
  std::size_t _max_samples;
  bool _fills;
  std::vector<float> _held;
  std::size_t _position = 0;  // Of _held[0].
  std::optional<float> _speech_level;
};

}  // namespace zoo::asr

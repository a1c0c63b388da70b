#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plugins/asr/audio.h"
#include "plugins/asr/voice/stretch.h"

namespace zoo::asr {

/// Whether the loudness never rises enough above its floor to be speech.
bool is_silent(std::span<const float> samples);

/// Cuts a recording that is longer than `max_seconds` where it is quiet, for sounds that a detector of speech
/// would drop. It holds little more than that at a time.
class PauseSplitter {
 public:
  /// If it `fills`, stretches are as long as a quiet moment near their end allows, and not cut at each long
  /// pause.
  PauseSplitter(const Clip& clip, const std::string& name, double max_seconds, bool fills);

  /// Until one is the last.
  Stretch next();

  Coverage coverage() const { return _reader.coverage(); }

 private:
  /// Silent, or far quieter than what came before, whatever breaths and clicks it holds.
  bool is_pause(std::span<const float> samples);

  AudioReader _reader;
  std::size_t _max_samples;
  bool _fills;
  std::vector<float> _held;
  std::size_t _position = 0;  // Of _held[0].
  std::optional<float> _speech_level;
};

}  // namespace zoo::asr

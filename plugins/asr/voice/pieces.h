#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "plugins/asr/audio.h"
#include "plugins/asr/voice/detector.h"
#include "plugins/asr/voice/stretch.h"

namespace zoo::asr {

/// Cuts a recording into pieces of speech, with a margin around each, and the pauses between them. It holds
/// little more than `max_samples` at a time.
class PieceFinder {
 public:
  PieceFinder(const Clip& clip, const std::string& name, std::size_t max_samples, double threshold);

  /// Whether the whole clip has at most `max_samples`. It is to be asked first.
  bool is_short();
  /// The whole of such a clip, for which the detector is not asked.
  Stretch take_all();

  /// Until one is the last. A pause has its samples too, but no speech.
  Stretch next();

  Coverage coverage() const { return _reader.coverage(); }

 private:
  /// The detector's frames [begin, end).
  struct Run {
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  void look_ahead();
  bool is_onset(std::size_t at) const;
  std::vector<Run> first_runs() const;
  std::size_t cut_within(const std::vector<Run>& runs) const;
  Stretch take(std::size_t count);

  AudioReader _reader;
  std::size_t _max_samples;
  double _threshold;
  bool _has_ended = false;
  VoiceDetector _detector;
  std::vector<float> _held;
  std::size_t _position = 0;  // Of _held[0].
  std::size_t _detected = 0;  // The samples that the detector has had.
  std::vector<float> _probabilities;
};

}  // namespace zoo::asr

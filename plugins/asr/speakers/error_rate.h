#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "plugins/asr/transcript.h"

namespace zoo::asr {

/// The diarization error rate and its parts, summed over recordings, as pyannote.metrics computes them.
class DiarizationErrors {
 public:
  /// `collar` is the time on each side of a reference's boundary that is not scored.
  explicit DiarizationErrors(double collar) : _collar(collar) {}

  /// Speakers are paired so that the error is least. Overlapping speech is scored.
  void add(std::span<const Turn> reference, std::span<const Turn> hypothesis);

  /// In percent of the reference's speech.
  std::vector<std::pair<std::string, double>> figures() const;

 private:
  double _collar;
  double _speech = 0;  // In seconds, as are the others.
  double _missed = 0;
  double _false_alarm = 0;
  double _confused = 0;
};

}  // namespace zoo::asr

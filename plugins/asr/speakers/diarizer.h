#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "plugins/asr/speakers/voices.h"
#include "plugins/asr/transcript.h"
#include "zoo/spool.h"

namespace zoo::asr {

/// Finds the speakers' turns in one recording. Its time grows with the length, and its memory hardly does.
class Diarizer {
 public:
  /// In the order of time.
  void add(const Voiceprint& print);

  /// Of at most `count` speakers, who are numbered as they first speak.
  std::vector<Turn> turns(std::optional<int> count) const;

 private:
  std::vector<float> embedding(std::size_t print) const;
  double pause_before(std::size_t print) const;
  std::vector<Voice> sample() const;
  std::vector<std::size_t> assign(const std::vector<Voice>& voices) const;
  std::vector<Voice> gather(const std::vector<std::size_t>& labels) const;

  std::vector<Interval> _times;
  Spool _embeddings;  // A byte for each value, since those lie between 0 and 1.
};

}  // namespace zoo::asr

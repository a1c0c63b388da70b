#pragma once

#include <cstddef>
#include <vector>

#include "plugins/asr/audio.h"
#include "plugins/asr/transcript.h"

namespace zoo::asr {

inline double seconds_in(std::size_t samples) {
  return static_cast<double>(samples) / sample_rate;
}

/// A piece of speech among samples from which the pauses were cut.
struct Splice {
  double begin = 0;  ///< In seconds into those samples, as is `speech`.
  Interval speech;
  double delay = 0;  ///< What was cut out before it.
};

/// A part of a recording, which begins where the last one ended.
struct Stretch {
  double begin = 0;  ///< In seconds from the clip's start.
  double end = 0;
  bool is_last = false;
  std::vector<float> samples;    ///< None if there is nothing to hear.
  std::vector<Interval> speech;  ///< From `begin`.
  std::vector<Splice> splices;   ///< None unless a detector chose the samples.
  bool is_levelled = false;

  bool is_whole_clip() const { return begin == 0 && is_last && splices.empty(); }
};

}  // namespace zoo::asr

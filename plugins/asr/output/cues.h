#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "plugins/asr/output/recording.h"
#include "plugins/asr/output/settings.h"

namespace zoo::asr {

/// One subtitle.
struct Cue {
  std::int64_t begin = 0;  ///< In milliseconds, as are the next two.
  std::int64_t end = 0;
  std::int64_t delay = 0;  ///< For how long it waits for another speaker's.
  std::string speaker;
  std::vector<std::string> lines;

  std::int64_t columns() const;
};

enum class SpeakerNames : std::uint8_t { Apart, InText };

/// Shares the text out among cues and lines, where it reads best. Each cue has the times of its speech.
std::vector<Cue> make_cues(const WholeRecording& recording, const SubtitleSettings& settings,
                           SpeakerNames names);

/// Puts them one after the other, and keeps each in view for long enough if there is the time.
void schedule_cues(std::vector<Cue>& cues, Interval recording, const SubtitleSettings& settings);

}  // namespace zoo::asr

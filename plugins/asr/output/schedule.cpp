#include <algorithm>
#include <cmath>

#include "plugins/asr/output/cues.h"

namespace zoo::asr {
namespace {

constexpr std::int64_t longest_lead = 250;  // In milliseconds.
constexpr std::int64_t longest_delay = 1000;

}  // namespace

void schedule_cues(std::vector<Cue>& cues, Interval recording, const SubtitleSettings& settings) {
  std::ranges::stable_sort(cues, {}, &Cue::begin);
  const std::int64_t longest = to_milliseconds(settings.max_seconds);
  std::int64_t free_from = to_milliseconds(recording.begin);
  for (std::size_t i = 0; i < cues.size(); ++i) {
    Cue& cue = cues[i];
    const std::int64_t next = i + 1 < cues.size() ? cues[i + 1].begin : to_milliseconds(recording.end);
    const auto to_read = static_cast<std::int64_t>(
        std::ceil(1000 * static_cast<double>(cue.columns()) / settings.reading_speed));
    const std::int64_t needed = std::min(std::max(to_read, to_milliseconds(settings.min_seconds)), longest);

    const std::int64_t begin = std::max(cue.begin, free_from);
    cue.delay = begin - cue.begin;
    const std::int64_t spoken = cue.end + cue.delay;
    // A speaker who is interrupted keeps the screen a little longer, to be read.
    const std::int64_t limit = std::max(next, std::min({spoken, begin + needed, next + longest_delay}));
    cue.end = std::min({std::max(spoken, begin + needed), begin + longest, limit});
    cue.begin = std::clamp(cue.end - needed, std::max(free_from, cue.begin - longest_lead), begin);
    cue.end = std::max(cue.end, cue.begin + 1);
    free_from = cue.end;
  }
}

}  // namespace zoo::asr

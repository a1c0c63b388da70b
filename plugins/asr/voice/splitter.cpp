#include "plugins/asr/voice/splitter.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "plugins/asr/voice/loudness.h"
#include "zoo/log.h"

namespace zoo::asr {
namespace {

// In seconds.
constexpr double long_pause_seconds = 1;      // Beyond the pieces' margins.
constexpr double soft_edge_seconds = 0.1;     // Of speech, which the detector may miss.
constexpr double most_stretch_seconds = 300;  // So that hours of silence hold up no results, and no signal.

void append_shifted(std::vector<Interval>& to, const std::vector<Interval>& times, double shift) {
  for (const Interval& time : times) to.push_back({time.begin + shift, time.end + shift});
}

}  // namespace

VoiceSplitter::VoiceSplitter(const Clip& clip, const std::string& name, const Cutting& cutting)
    : _cutting(cutting),
      _finder(clip, name, static_cast<std::size_t>(cutting.max_seconds * sample_rate),
              cutting.voice_threshold) {}

Stretch VoiceSplitter::next() {
  if (!std::exchange(_has_begun, true) && _finder.is_short()) {
    if (_cutting.detection == Detection::WhenLong) return _finder.take_all();
    while (_pieces.empty() || !_pieces.back().is_last) _pieces.push_back(_finder.next());
    if (stays_whole()) return whole();
  }
  Stretch stretch = packed();
  _has_speech = _has_speech || !stretch.speech.empty();
  if (stretch.is_last && !_has_speech) {
    warn(
        "a recording in which no speech is found has no text. For song or whispers, try "
        "--decode.voice_activity false.");
  }
  return stretch;
}

bool VoiceSplitter::stays_whole() const {
  std::size_t spoken = 0;
  double pause = 0;
  for (const Stretch& piece : _pieces) {
    spoken += piece.speech.empty() ? 0 : 1;
    pause = piece.speech.empty() ? pause + piece.end - piece.begin : 0;
    if (pause > long_pause_seconds) return false;
  }
  return _cutting.cuts_at_every_pause ? spoken == 1 : spoken > 0;
}

Stretch VoiceSplitter::whole() {
  Stretch all{.end = _pieces.back().end, .is_last = true};
  for (const Stretch& piece : _pieces) {
    all.samples.insert(all.samples.end(), piece.samples.begin(), piece.samples.end());
    append_shifted(all.speech, piece.speech, piece.begin);
  }
  all.is_levelled = even_out(all.samples, all.speech, -HUGE_VALF);
  return all;
}

Stretch VoiceSplitter::packed() {
  if (_pieces.empty()) _pieces.push_back(_finder.next());
  Stretch window{.begin = _pieces.front().begin, .end = _pieces.front().begin};
  std::vector<Interval> turns;  // In the window's samples.
  for (; !window.is_last && window.end - window.begin < most_stretch_seconds; _pieces.pop_front()) {
    if (_pieces.empty()) _pieces.push_back(_finder.next());
    const Stretch& piece = _pieces.front();
    if (!piece.speech.empty()) {
      const double at = seconds_in(window.samples.size());
      const double until = seconds_in(window.samples.size() + piece.samples.size());
      if (at > 0 && (!_cutting.fills_windows || until > _cutting.max_seconds)) break;
      window.splices.push_back({.begin = at,
                                .speech = {std::max(at + piece.speech.front().begin - soft_edge_seconds, at),
                                           std::min(at + piece.speech.back().end + soft_edge_seconds, until)},
                                .delay = piece.begin - window.begin - at});
      window.samples.insert(window.samples.end(), piece.samples.begin(), piece.samples.end());
      append_shifted(window.speech, piece.speech, piece.begin - window.begin);
      append_shifted(turns, piece.speech, at);
    }
    window.end = piece.end;
    window.is_last = piece.is_last;
  }
  window.samples.shrink_to_fit();
  window.is_levelled = even_out(window.samples, turns, usual_speech_level);
  return window;
}

}  // namespace zoo::asr

#include "plugins/asr/voice/pieces.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "plugins/asr/voice/loudness.h"

namespace zoo::asr {
namespace {

constexpr std::size_t frame = VoiceDetector::frame_samples;

// In frames of 32 ms.
constexpr std::size_t margin_frames = 8;
constexpr std::size_t least_pause_frames = 2 * margin_frames;
constexpr std::size_t turn_gap_frames = 6;
constexpr std::size_t least_word_frames = 6;
constexpr std::size_t onset_frames = 3;
constexpr std::size_t frames_at_once = 256;

}  // namespace

PieceFinder::PieceFinder(const Clip& clip, const std::string& name, std::size_t max_samples, double threshold)
    : _reader(clip, name), _max_samples(max_samples), _threshold(threshold) {}

bool PieceFinder::is_short() {
  _has_ended = !_reader.fill(_held, _max_samples + 1);
  return _has_ended;
}

Stretch PieceFinder::take_all() {
  Stretch all = take(_held.size());
  all.speech = {{0, all.end}};
  return all;
}

Stretch PieceFinder::next() {
  look_ahead();
  std::vector<Run> runs = first_runs();
  std::size_t count = _probabilities.size();
  if (runs.empty()) {
    count -= _has_ended ? 0 : margin_frames;
  } else if (runs.front().begin > margin_frames) {
    count = runs.front().begin - margin_frames;
    runs.clear();
  } else if (runs.back().end * frame > _max_samples) {
    count = cut_within(runs);
  } else {
    count = std::min({count, runs.back().end + margin_frames, _max_samples / frame});
    if (runs.back().end - runs.front().begin < least_word_frames) runs.clear();
  }
  Stretch piece = take(std::min(count * frame, _held.size()));
  _probabilities.erase(_probabilities.begin(), _probabilities.begin() + static_cast<std::ptrdiff_t>(count));
  for (const auto [begin, end] : runs) {
    if (begin >= count) break;
    piece.speech.push_back(
        {seconds_in(begin * frame), seconds_in(std::min(end * frame, piece.samples.size()))});
  }
  return piece;
}

void PieceFinder::look_ahead() {
  const std::size_t needed = _max_samples + ((least_pause_frames + 1) * frame);
  if (!_has_ended && _held.size() < needed) {
    _has_ended = !_reader.fill(_held, needed + (frames_at_once * frame));
  }
  if (const std::size_t end = _position + _held.size(); _detected < end) {
    _detector.listen(std::span(_held).subspan(_detected - _position), _probabilities);
    _detected = end;
  }
  if (_has_ended && _detected % frame > 0) {
    const std::vector<float> silence(frame - (_detected % frame));
    _detector.listen(silence, _probabilities);
    _detected += silence.size();
  }
}

/// The start of any sound may fool the detector for a frame or two.
bool PieceFinder::is_onset(std::size_t at) const {
  return _probabilities[at] >= _threshold && at + onset_frames <= _probabilities.size() &&
         std::ranges::min(std::span(_probabilities).subspan(at, onset_frames)) >=
             _threshold * VoiceDetector::hysteresis;
}

/// The speech up to the first pause after it.
std::vector<PieceFinder::Run> PieceFinder::first_runs() const {
  std::vector<Run> runs;
  for (std::size_t at = 0; at < _probabilities.size(); ++at) {
    const std::size_t gap = runs.empty() ? turn_gap_frames : at - runs.back().end;
    if (gap >= least_pause_frames) break;
    if (gap >= turn_gap_frames) {
      if (is_onset(at)) runs.push_back({at, at + 1});
    } else if (_probabilities[at] >= _threshold * (gap == 0 ? VoiceDetector::hysteresis : 1)) {
      runs.back().end = at + 1;
    }
  }
  return runs;
}

/// For speech without a pause: in its last gap that fits, or else at a quiet moment.
std::size_t PieceFinder::cut_within(const std::vector<Run>& runs) const {
  for (std::size_t i = runs.size() - 1; i > 0; --i) {
    const std::size_t gap = std::midpoint(runs[i - 1].end, runs[i].begin);
    if (gap * frame <= _max_samples && gap * frame > _max_samples / 3) return gap;
  }
  const std::vector<float> levels = loudness_of(std::span(_held).first(std::min(_max_samples, _held.size())));
  return quietest_moment(levels, levels.size() / 2) * loudness_step / frame;
}

Stretch PieceFinder::take(std::size_t count) {
  const auto end = _held.begin() + static_cast<std::ptrdiff_t>(count);
  Stretch piece{.begin = seconds_in(_position),
                .end = seconds_in(_position + count),
                .is_last = _has_ended && count == _held.size(),
                .samples = {_held.begin(), end}};
  _held.erase(_held.begin(), end);
  _position += count;
  return piece;
}

}  // namespace zoo::asr

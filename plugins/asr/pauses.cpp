#include "plugins/asr/pauses.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "plugins/asr/voice/loudness.h"

namespace zoo::asr {
namespace {

// Loudness is in decibels below full scale, and lengths are in steps of 10 ms.
constexpr float inaudible = -70;
constexpr float least_rise = 6;
constexpr std::size_t long_pause = 50;
constexpr std::size_t margin_steps = 25;
constexpr std::size_t syllable_steps = 15;
constexpr float pause_depth = 25;

/// Below this is a pause. It is above everything if nothing is speech.
float pause_level(std::vector<float> levels) {
  std::ranges::sort(levels);
  if (levels.empty() || levels.back() < inaudible) return HUGE_VALF;
  // Digital silence between recordings says nothing of the noise within them.
  const auto audible = std::ranges::upper_bound(levels, -99.0F);
  const float floor = *(audible + ((levels.end() - audible) / 20));
  return levels.back() < floor + least_rise
             ? HUGE_VALF
             : floor + std::max(least_rise / 2, 0.3F * (levels.back() - floor));
}

/// What is kept up for a syllable's time in all, which a click is not.
float sustained_level(std::vector<float> levels) {
  if (levels.size() < syllable_steps) return inaudible;
  std::ranges::nth_element(levels, levels.end() - syllable_steps);
  return *(levels.end() - syllable_steps);
}

/// Whether what stands out of the noise lasts too little to be a quiet speaker.
bool is_brief(const std::vector<float>& levels) {
  const float threshold = pause_level(levels);
  return std::cmp_less(std::ranges::count_if(levels, [&](float level) { return level >= threshold; }),
                       long_pause);
}

/// Shortly before speech that starts late, else inside the first long pause, else at the quietest moment.
std::size_t find_cut(const std::vector<float>& levels, bool is_rest) {
  const float threshold = pause_level(levels);
  const auto is_loud = [&](float level) { return level >= threshold; };
  const std::size_t speech = std::ranges::find_if(levels, is_loud) - levels.begin();
  if (speech == levels.size() && is_rest) return levels.size();
  if (speech > 2 * margin_steps) return speech - margin_steps;
  for (std::size_t step = speech, quiet = 0; step < levels.size(); ++step) {
    quiet = is_loud(levels[step]) ? 0 : quiet + 1;
    if (quiet == long_pause) return step + 1 - margin_steps;
  }
  return is_rest ? levels.size() : quietest_moment(levels, levels.size() / 3);
}

}  // namespace

bool is_silent(std::span<const float> samples) {
  return std::isinf(pause_level(loudness_of(samples)));
}

PauseSplitter::PauseSplitter(const Clip& clip, const std::string& name, double max_seconds, bool fills)
    : _reader(clip, name), _max_samples(static_cast<std::size_t>(max_seconds * sample_rate)), _fills(fills) {}

Stretch PauseSplitter::next() {
  const bool is_rest = !_reader.fill(_held, _max_samples + 1);
  std::size_t count = _held.size();
  if (!is_rest || (_position > 0 && !_fills)) {
    const std::vector<float> levels =
        loudness_of(std::span(_held).first(std::min(_held.size(), _max_samples)));
    const std::size_t cut =
        _fills ? quietest_moment(levels, levels.size() * 2 / 3) : find_cut(levels, is_rest);
    if (cut < levels.size()) count = cut * loudness_step;
  }
  const auto end = _held.begin() + static_cast<std::ptrdiff_t>(count);
  Stretch stretch{.begin = seconds_in(_position),
                  .end = seconds_in(_position + count),
                  .is_last = is_rest && count == _held.size(),
                  .samples = {_held.begin(), end}};
  if (!stretch.is_whole_clip() && is_pause(stretch.samples)) stretch.samples = {};
  if (!stretch.samples.empty()) stretch.speech = {{0, seconds_in(count)}};
  _held.erase(_held.begin(), end);
  _position += count;
  return stretch;
}

bool PauseSplitter::is_pause(std::span<const float> samples) {
  const std::vector<float> levels = loudness_of(samples);
  if (std::isinf(pause_level(levels))) return true;
  const float level = sustained_level(levels);
  if (!_fills && _speech_level && level < *_speech_level - pause_depth && is_brief(levels)) return true;
  _speech_level = level;
  return false;
}

}  // namespace zoo::asr

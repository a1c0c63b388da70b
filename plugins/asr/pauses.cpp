#include "plugins/asr/pauses.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace zoo::asr {
namespace {

// Loudness is in decibels below full scale, and lengths are in steps of 10 ms.
constexpr std::size_t step_samples = 160;
constexpr std::size_t smoothing_steps = 5;
constexpr float inaudible = -70;
constexpr float least_rise = 6;
constexpr std::size_t long_pause = 50;
constexpr std::size_t margin_steps = 25;
constexpr std::size_t syllable_steps = 15;
constexpr float pause_depth = 25;
constexpr std::size_t turn_gap = 30;
constexpr float quiet_turn_depth = 7;

std::vector<float> loudness_of(std::span<const float> samples) {
  std::vector<float> levels;
  for (std::size_t at = 0; at + step_samples <= samples.size(); at += step_samples) {
    const std::size_t begin = at - std::min(at, smoothing_steps / 2 * step_samples);
    const auto part =
        samples.subspan(begin, std::min(smoothing_steps * step_samples, samples.size() - begin));
    const auto count = static_cast<double>(part.size());
    const double mean = std::reduce(part.begin(), part.end(), 0.0) / count;
    const double power =
        (std::inner_product(part.begin(), part.end(), part.begin(), 0.0) / count) - (mean * mean);
    levels.push_back(static_cast<float>(10 * std::log10(std::max(power, 1e-10))));
  }
  return levels;
}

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

std::size_t quietest_moment(const std::vector<float>& levels, std::size_t earliest) {
  std::size_t best = levels.size() / 2;
  float quietest = HUGE_VALF;
  for (std::size_t step = earliest; step + margin_steps <= levels.size(); ++step) {
    const auto first = levels.begin() + static_cast<std::ptrdiff_t>(step);
    if (const float sum = std::reduce(first, first + margin_steps); sum < quietest) {
      quietest = sum;
      best = step + (margin_steps / 2);
    }
  }
  return best;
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

struct Turn {
  std::size_t begin = 0;  // In the middle of the pause before it.
  std::vector<float> loud_levels;
};

std::vector<Turn> turns_in(const std::vector<float>& levels) {
  const float threshold = pause_level(levels);
  std::vector<Turn> turns;
  for (std::size_t step = 0, quiet = 0; step < levels.size(); ++step) {
    if (levels[step] < threshold) {
      ++quiet;
      continue;
    }
    if (turns.empty() || quiet >= turn_gap) turns.push_back({step - (quiet / 2)});
    turns.back().loud_levels.push_back(levels[step]);
    quiet = 0;
  }
  return turns;
}

}  // namespace

void even_out_turns(std::span<float> samples) {
  const std::vector<Turn> turns = turns_in(loudness_of(samples));
  float loudest = inaudible;
  for (const Turn& turn : turns) loudest = std::max(loudest, sustained_level(turn.loud_levels));
  for (std::size_t i = 0; i < turns.size(); ++i) {
    const float depth = loudest - sustained_level(turns[i].loud_levels);
    if (depth < quiet_turn_depth || turns[i].loud_levels.size() < long_pause) continue;
    const std::size_t end = i + 1 < turns.size() ? turns[i + 1].begin * step_samples : samples.size();
    const float gain = std::pow(10.0F, depth / 20);
    for (float& sample : samples.first(end).subspan(turns[i].begin * step_samples)) sample *= gain;
  }
}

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
    if (cut < levels.size()) count = cut * step_samples;
  }
  const auto end = _held.begin() + static_cast<std::ptrdiff_t>(count);
  Stretch stretch{
      {_held.begin(), end}, static_cast<double>(_position) / sample_rate, is_rest && count == _held.size()};
  if (!_fills && (!stretch.is_last || _position > 0)) {
    const std::vector<float> levels = loudness_of(stretch.samples);
    const float level = sustained_level(levels);
    stretch.is_pause = _speech_level && level < *_speech_level - pause_depth && is_brief(levels);
    if (!stretch.is_pause && !std::isinf(pause_level(levels))) _speech_level = level;
  }
  _held.erase(_held.begin(), end);
  _position += count;
  return stretch;
}

}  // namespace zoo::asr

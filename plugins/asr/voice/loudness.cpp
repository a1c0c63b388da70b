#include "plugins/asr/voice/loudness.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "plugins/asr/audio.h"

namespace zoo::asr {
namespace {

constexpr std::size_t smoothed_steps = 5;
constexpr std::size_t moment_steps = 25;

// In decibels.
constexpr float quiet_turn_depth = 7;
constexpr float most_raise = 35;
constexpr float headroom = 8;

/// A briefer turn may be a soft word of a loud speaker, so it must be twice as far down.
constexpr double least_turn_seconds = 0.5;

std::size_t step_at(double seconds, std::span<const float> levels) {
  return std::min<std::size_t>(std::llround(seconds * sample_rate / loudness_step), levels.size() - 1);
}

/// That of its vowels, which a click or a ring at its edge does not move.
float level_of(const Interval& turn, std::span<const float> levels) {
  const auto through_end = levels.first(step_at(turn.end, levels) + 1).subspan(step_at(turn.begin, levels));
  std::vector<float> own(through_end.begin(), through_end.end());
  const auto vowels = own.begin() + (std::ssize(own) * 4 / 5);
  std::ranges::nth_element(own, vowels);
  return *vowels;
}

}  // namespace

float power_of(std::span<const float> samples) {
  const auto count = static_cast<float>(samples.size());
  const float mean = std::reduce(samples.begin(), samples.end()) / count;
  const auto squared = [=](float sample) { return (sample - mean) * (sample - mean); };
  return std::transform_reduce(samples.begin(), samples.end(), 0.0F, std::plus(), squared) / count;
}

std::vector<float> loudness_of(std::span<const float> samples) {
  std::vector<float> levels(samples.size() / loudness_step);
  for (std::size_t step = 0; step < levels.size(); ++step) {
    const auto rest = samples.subspan((step - std::min(step, smoothed_steps / 2)) * loudness_step);
    const float power = power_of(rest.first(std::min(smoothed_steps * loudness_step, rest.size())));
    levels[step] = 10 * std::log10(std::max(power, 1e-10F));
  }
  return levels;
}

std::size_t quietest_moment(std::span<const float> levels, std::size_t earliest) {
  std::size_t best = levels.size() / 2;
  float quietest = HUGE_VALF;
  for (std::size_t step = earliest; step + moment_steps <= levels.size(); ++step) {
    const auto moment = levels.subspan(step, moment_steps);
    if (const float sum = std::reduce(moment.begin(), moment.end()); sum < quietest) {
      quietest = sum;
      best = step + (moment_steps / 2);
    }
  }
  return best;
}

bool even_out(std::span<float> samples, std::span<const Interval> turns, float least_level) {
  const std::vector<float> levels = loudness_of(samples);
  if (levels.empty()) return false;
  float target = least_level;
  for (const Interval& turn : turns) target = std::max(target, level_of(turn, levels));

  bool has_raised = false;
  for (std::size_t i = 0, begin = 0, end = 0; i < turns.size(); ++i, begin = end) {
    end = i + 1 < turns.size() ? step_at(std::midpoint(turns[i].end, turns[i + 1].begin), levels)
                               : levels.size();
    const float depth = std::min(target - level_of(turns[i], levels), most_raise);
    const bool is_brief = turns[i].end - turns[i].begin < least_turn_seconds;
    if (depth < (is_brief ? 2 : 1) * quiet_turn_depth) continue;
    has_raised = true;
    float gain = 1;
    for (std::size_t step = begin; step < end; ++step) {
      // A loud sound beside the turn must not become louder than the turn.
      const float wanted = std::pow(10.0F, std::clamp(target + headroom - levels[step], 0.0F, depth) / 20);
      const float change = (wanted - gain) / loudness_step;
      for (float& sample : samples.subspan(step * loudness_step, loudness_step)) sample *= gain += change;
    }
  }
  return has_raised;
}

}  // namespace zoo::asr

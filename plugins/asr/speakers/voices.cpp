#include "plugins/asr/speakers/voices.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <numeric>
#include <utility>

namespace zoo::asr {
namespace {

// Two voices are distinct if their squared distance is above the first, plus what chance adds to the means of
// so few seconds.
constexpr double least_distance = 0.13;
constexpr double chance_per_second = 0.55;
constexpr double most_telling_seconds = 20;  // Beyond these, one voice varies more than chance makes it.

constexpr std::size_t most_voices_found = 50;

/// Whether they are distinct, and how much joining them would add to the variance.
std::pair<bool, double> cost_of_joining(const Voice& one, const Voice& other, double distance) {
  const auto chance = [](const Voice& voice) {
    return chance_per_second / std::min(voice.seconds, most_telling_seconds);
  };
  return {distance > least_distance + chance(one) + chance(other),
          distance / ((1 / one.seconds) + (1 / other.seconds))};
}

}  // namespace

void Voice::absorb(const Voice& other) {
  mean.resize(other.mean.size());
  seconds += other.seconds;
  const auto share = static_cast<float>(other.seconds / seconds);
  for (std::size_t i = 0; i < mean.size(); ++i) mean[i] += share * (other.mean[i] - mean[i]);
}

double Voice::squared_distance(std::span<const float> embedding) const {
  return std::transform_reduce(mean.begin(), mean.end(), embedding.begin(), 0.0F, std::plus(),
                               [](float a, float b) { return (a - b) * (a - b); });
}

std::vector<Voice> join_alike(std::vector<Voice> voices, std::optional<int> count) {
  // costs[a][b], for b < a.
  std::vector<std::vector<std::pair<bool, double>>> costs(voices.size());
  const auto cost = [&](std::size_t a, std::size_t b) {
    return cost_of_joining(voices[a], voices[b], voices[a].squared_distance(voices[b].mean));
  };
  for (std::size_t a = 0; a < voices.size(); ++a) {
    costs[a].resize(a);
    for (std::size_t b = 0; b < a; ++b) costs[a][b] = cost(a, b);
  }
  while (std::ssize(voices) > count.value_or(1)) {
    std::size_t kept = 0;
    std::size_t gone = 1;
    for (std::size_t a = 1; a < voices.size(); ++a) {
      const auto cheapest = std::ranges::min_element(costs[a]);
      if (*cheapest >= costs[gone][kept]) continue;
      gone = a;
      kept = cheapest - costs[a].begin();
    }
    if (!count && costs[gone][kept].first && voices.size() <= most_voices_found) break;

    voices[kept].absorb(voices[gone]);
    const auto place = static_cast<std::ptrdiff_t>(gone);
    voices.erase(voices.begin() + place);
    costs.erase(costs.begin() + place);
    for (std::size_t a = gone; a < costs.size(); ++a) costs[a].erase(costs[a].begin() + place);
    for (std::size_t a = 0; a < voices.size(); ++a) {
      if (a != kept) costs[std::max(a, kept)][std::min(a, kept)] = cost(a, kept);
    }
  }
  return voices;
}

}  // namespace zoo::asr

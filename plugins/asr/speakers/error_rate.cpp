#include "plugins/asr/speakers/error_rate.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>

#include "plugins/asr/speakers/pairing.h"

namespace zoo::asr {
namespace {

enum Side : std::uint8_t { Reference, Hypothesis, Collar, Sides };

/// A turn or a collar starts, with a `step` of 1, or ends, with -1.
struct Boundary {
  double time = 0;
  Side side = Collar;
  std::size_t speaker = 0;
  int step = 0;
};

/// Returns the number of speakers.
std::size_t add_boundaries(std::span<const Turn> turns, Side side, std::vector<Boundary>& boundaries) {
  std::map<std::string, std::size_t> numbers;
  for (const auto& [time, name] : turns) {
    if (time.end <= time.begin) continue;
    const std::size_t speaker = numbers.try_emplace(name, numbers.size()).first->second;
    boundaries.insert(boundaries.end(), {{time.begin, side, speaker, 1}, {time.end, side, speaker, -1}});
  }
  return numbers.size();
}

}  // namespace

void DiarizationErrors::add(std::span<const Turn> reference, std::span<const Turn> hypothesis) {
  std::vector<Boundary> boundaries;
  const std::size_t rows = add_boundaries(reference, Reference, boundaries);
  for (std::size_t i = boundaries.size(); i-- > 0;) {
    const double time = boundaries[i].time;
    boundaries.insert(boundaries.end(), {{time - _collar, Collar, 0, 1}, {time + _collar, Collar, 0, -1}});
  }
  const std::size_t columns = add_boundaries(hypothesis, Hypothesis, boundaries);
  std::ranges::stable_sort(boundaries, {}, &Boundary::time);

  std::vector<std::vector<double>> together(rows, std::vector<double>(columns));
  std::array<std::map<std::size_t, int>, Sides> open_turns;  // By speaker.
  std::array<int, Sides> totals{};
  double now = 0;
  for (const auto& [time, side, speaker, step] : boundaries) {
    const double seconds = time - std::exchange(now, time);
    if (totals[Collar] == 0 && seconds > 0) {
      const int both = std::min(totals[Reference], totals[Hypothesis]);
      _speech += seconds * totals[Reference];
      _missed += seconds * (totals[Reference] - both);
      _false_alarm += seconds * (totals[Hypothesis] - both);
      _confused += seconds * both;
      for (const auto& [row, said] : open_turns[Reference]) {
        for (const auto& [column, found] : open_turns[Hypothesis]) {
          together[row][column] += seconds * std::min(said, found);
        }
      }
    }
    totals[side] += step;
    open_turns[side][speaker] += step;
    if (open_turns[side][speaker] == 0) open_turns[side].erase(speaker);
  }
  _confused = std::max(_confused - best_pairing(together), 0.0);
}

std::vector<std::pair<std::string, double>> DiarizationErrors::figures() const {
  const auto percent = [&](double seconds) { return _speech > 0 ? 100 * seconds / _speech : std::nan(""); };
  return {{"der", percent(_missed + _false_alarm + _confused)},
          {"missed_speech", percent(_missed)},
          {"false_alarm", percent(_false_alarm)},
          {"speaker_confusion", percent(_confused)}};
}

}  // namespace zoo::asr

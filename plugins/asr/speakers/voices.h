#pragma once

#include <optional>
#include <span>
#include <vector>

namespace zoo::asr {

/// A cluster of voiceprints.
struct Voice {
  std::vector<float> mean;
  double seconds = 0;

  void absorb(const Voice& other);
  double squared_distance(std::span<const float> embedding) const;
};

/// Joins voices, the nearest by Ward's measure first, until all are distinct or else `count` are left. The
/// time grows with the cube of their number.
std::vector<Voice> join_alike(std::vector<Voice> voices, std::optional<int> count);

}  // namespace zoo::asr

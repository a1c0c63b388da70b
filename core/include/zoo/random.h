#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <utility>

namespace zoo {

/// A small generator (SplitMix64) whose numbers are the same with every compiler and standard library.
/// Seed it with everything the draw may depend on: Random({seed, epoch, example}).
class Random {
 public:
  Random(std::initializer_list<std::uint64_t> keys) {
    for (const std::uint64_t key : keys) _state = next() ^ key;
  }

  std::uint64_t next() {
    std::uint64_t bits = (_state += 0x9e3779b97f4a7c15U);
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
  }

  /// In [0, 1).
  double uniform() { return static_cast<double>(next() >> 11U) * 0x1p-53; }

  /// In [0, bound).
  std::size_t below(std::size_t bound) {
    return static_cast<std::size_t>(uniform() * static_cast<double>(bound));
  }

  /// With mean 0 and variance 1.
  double normal();

  template <typename T>
  void shuffle(std::span<T> items) {
    for (std::size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  std::uint64_t _state = 0;
};

}  // namespace zoo

#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

namespace zoo::report {

struct Range {
  double low = INFINITY;
  double high = -INFINITY;

  void add(double value) { *this = {std::min(low, value), std::max(high, value)}; }
};

/// The least of 1, 2 or 5 times a power of ten that is `least` or more.
double round_step(double least);

struct Axis {
  struct Tick {
    double value;
    std::string label;
  };

  Range range;
  bool is_log = false;
  std::vector<Tick> ticks;

  /// With ticks at round numbers. The range may be empty, or a single value.
  static Axis linear(Range range, bool is_whole = false);
  /// Linear, unless the range is above 0 and wide enough.
  static Axis logarithmic(Range range);
  /// The names stand at 0, 1, 2...
  static Axis named(const std::vector<std::string>& names);

  /// From 0 to 1 over the range.
  double share(double value) const;
};

}  // namespace zoo::report

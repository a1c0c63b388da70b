#pragma once

#include <chrono>

namespace zoo {

class Stopwatch {
 public:
  /// As if it had run for so long already.
  void advance(double seconds) {
    _start -= std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
  }
  double seconds() const { return std::chrono::duration<double>(Clock::now() - _start).count(); }
  void restart() { _start = Clock::now(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point _start = Clock::now();
};

/// Seconds since the process started, loading its libraries included.
double process_age();

}  // namespace zoo

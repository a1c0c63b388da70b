#pragma once

#include <cstdint>
#include <string>

#include "core/base/clock.h"
#include "core/base/events.h"

namespace zoo {

/// Shows how a long job is going: as events to a listener, a bar on a terminal, or a plain line now and then.
class ProgressDisplay {
 public:
  enum class Unit : std::uint8_t { Examples, Bytes };

  /// `done` is the share of the job that was over before this command.
  explicit ProgressDisplay(double done = 0, Unit unit = Unit::Examples);
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

  /// Counts `examples` more; true if it is time to `show`.
  bool add(std::size_t examples);

  /// Adds the speed to `state`, and the time left unless `done` (0 to 1) is 0. `event` holds more for a
  /// listener.
  void show(const std::string& state, double done, Event event = {});

 private:
  Unit _unit;
  bool _has_listener;
  bool _is_terminal;
  double _done_at_start;
  Stopwatch _watch;
  double _next_at;
  double _examples = 0;
};

}  // namespace zoo

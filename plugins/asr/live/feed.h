#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "plugins/asr/live/settings.h"
#include "zoo/inputs.h"
#include "zoo/stopping.h"

namespace zoo::asr {

/// Reads live audio on a thread of its own, since a recorder drops sound if its pipe fills while the model
/// works. It holds a minute at most.
class Feed {
 public:
  Feed(const InputFile& input, const LiveSettings& settings);

  /// Waits for them. There are fewer only at the end.
  std::vector<float> take(std::size_t count);

  /// The seconds that have been spoken and not yet taken. It is 0 for a file, which nobody waits for, so that
  /// its result does not depend on the machine's speed.
  double backlog() const;

  /// At the end: throws what ended the input, if that was an error.
  void raise() const;

 private:
  using Clock = std::chrono::steady_clock;

  void add(std::span<const float> samples, const std::stop_token& stop);
  double seconds_since_first() const;

  mutable std::mutex _mutex;
  std::condition_variable_any _has_changed;
  std::deque<float> _samples;
  std::size_t _received = 0;
  Clock::time_point _first_arrival;
  bool _is_file = false;
  bool _has_ended = false;
  std::exception_ptr _error;
  std::function<bool()> _is_stopped = catch_stop_signal();
  std::jthread _thread;
};

}  // namespace zoo::asr

#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

#include "core/base/clock.h"
#include "core/io/files.h"

namespace zoo {

/// Runs code in a child process, where a crash or a hang does no harm. Start it before any thread.
class Trial {
 public:
  explicit Trial(const std::function<void()>& attempt);
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial();

  /// Waits until `seconds` after the start. Throws an error that says what went wrong, if anything did.
  void require_success(double seconds);

 private:
  int stop_child();

  Stopwatch _watch;
  pid_t _child = -1;
  File _report{-1, ""};
};

}  // namespace zoo

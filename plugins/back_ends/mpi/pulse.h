#pragma once

#include <mpi.h>

#include "core/base/clock.h"
#include "core/device/ranks.h"

namespace zoo::mpi {

/// Notices a rank that has died or frozen, which not every launcher does. Each rank sends a sign of life to
/// the next. Make it on all ranks at once, and call it under the lock that guards MPI.
class Pulse {
 public:
  explicit Pulse(const Seat& seat);

  /// Call it a few times a second. It ends the job once the rank before has been silent for too long.
  void check();

 private:
  MPI_Comm _channel = MPI_COMM_NULL;
  int _next;
  int _previous;
  double _timeout;
  Stopwatch _since_beat;
  double _silence = 0;  // Counted in beats, so that suspending the whole job is harmless.
};

}  // namespace zoo::mpi

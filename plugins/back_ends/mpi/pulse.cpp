#include "plugins/back_ends/mpi/pulse.h"

#include <cstdlib>
#include <iostream>

#include "core/base/console.h"
#include "core/io/numbers.h"
#include "zoo/error.h"

namespace zoo::mpi {
namespace {

constexpr double beat_seconds = 0.5;

double timeout_seconds() {
  const char* text = std::getenv("ZOO_RANK_TIMEOUT");
  const double seconds = text == nullptr ? 60 : parse_plain_number(text).value_or(0);
  if (seconds >= 2) return seconds;
  throw InputError(cat("ZOO_RANK_TIMEOUT: expected seconds, 2 or more; found ", quote(text), '.'));
}

}  // namespace

Pulse::Pulse(const Seat& seat)
    : _next(static_cast<int>((seat.rank + 1) % seat.size)),
      _previous(static_cast<int>((seat.rank + seat.size - 1) % seat.size)),
      _timeout(timeout_seconds()) {
  MPI_Comm_dup(MPI_COMM_WORLD, &_channel);
}

void Pulse::check() {
  if (_since_beat.seconds() < beat_seconds) return;
  _since_beat.restart();
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(nullptr, 0, MPI_BYTE, _next, 0, _channel, &request);
  MPI_Request_free(&request);

  _silence += beat_seconds;
  while (true) {
    int has_come = 0;
    MPI_Iprobe(_previous, 0, _channel, &has_come, MPI_STATUS_IGNORE);
    if (has_come == 0) break;
    MPI_Recv(nullptr, 0, MPI_BYTE, _previous, 0, _channel, MPI_STATUS_IGNORE);
    _silence = 0;
  }
  if (_silence <= _timeout) return;
  const std::string message =
      cat("rank ", _previous, " has given no sign of life for ", _timeout,
          " s (ZOO_RANK_TIMEOUT), so the job ends. --resume goes on from the last checkpoint.");
  log_to_file(Severity::Error, message);
  std::cerr << "error: " + message + '\n';  // Even from a rank that is otherwise quiet.
  MPI_Abort(MPI_COMM_WORLD, 1);
}

}  // namespace zoo::mpi

#pragma once

namespace zoo {

/// While it lives, the first SIGINT, SIGTERM or SIGHUP only asks to stop; one a second later ends the
/// process.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  /// The signal that asked to stop, or 0.
  static int received();
};

/// Makes SIGINT and SIGTERM exit with 128 + n, and a file-size limit or a closed pipe fail the write instead
/// of the process.
void install_default_signal_handlers();

}  // namespace zoo

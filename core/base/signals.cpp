#include "core/base/signals.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>

namespace zoo {
namespace {

std::atomic<int> first_signal{0};
std::atomic<long> first_signal_ms{0};

void exit_now(int signal) {
  _exit(128 + signal);
}

void ask_to_stop(int signal) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const long now_ms = (now.tv_sec * 1000) + (now.tv_nsec / 1'000'000);
  if (first_signal == 0) {
    first_signal_ms = now_ms;
    first_signal = signal;
  } else if (now_ms - first_signal_ms > 1000) {
    // `timeout` and job schedulers signal both the process and its group: that is one request, not two.
    exit_now(signal);
  }
}

void handle_stop_signals(void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // Respects nohup.
}

}  // namespace

StopSignals::StopSignals() {
  handle_stop_signals(ask_to_stop);
}

StopSignals::~StopSignals() {
  if (first_signal == 0) handle_stop_signals(exit_now);
}

int StopSignals::received() {
  return first_signal;
}

void install_default_signal_handlers() {
  handle_stop_signals(exit_now);
  struct sigaction ignore{};
  ignore.sa_handler = SIG_IGN;
  sigaction(SIGXFSZ, &ignore, nullptr);
  sigaction(SIGPIPE, &ignore, nullptr);
}

}  // namespace zoo

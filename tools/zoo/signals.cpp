#include "tools/zoo/signals.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>

namespace zoo::cli {
namespace {

Session* signalled_session = nullptr;
std::atomic<long> first_signal_ms{0};

void stop(int signal) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const long now_ms = (now.tv_sec * 1000) + (now.tv_nsec / 1'000'000);
  if (signalled_session->is_cancelled()) {
    // `timeout` and job schedulers signal both the process and its group: that is one request, not two.
    if (now_ms - first_signal_ms <= 1000) return;
  } else if (signalled_session->stops_gracefully()) {
    first_signal_ms = now_ms;
    signalled_session->cancel(signal);
    return;
  }
  _exit(128 + signal);
}

}  // namespace

void handle_signals(Session& session) {
  signalled_session = &session;
  struct sigaction action{};
  action.sa_handler = stop;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // Respects nohup.

  struct sigaction ignore{};
  ignore.sa_handler = SIG_IGN;
  sigaction(SIGXFSZ, &ignore, nullptr);
  sigaction(SIGPIPE, &ignore, nullptr);
}

}  // namespace zoo::cli

#include "registry/trial.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <cstring>
#include <system_error>
#include <utility>

#include "zoo/text.h"

namespace zoo {
namespace {

// The child's report is one write: this mark, or the error. Silence means that it never got that far.
constexpr std::string_view success = "\1";
int report_descriptor = -1;

[[noreturn]] void report_and_exit(std::string_view text) {
  _exit(write(report_descriptor, text.data(), std::min<std::size_t>(text.size(), PIPE_BUF)) < 0 ? 1 : 0);
}

/// For a throw that cannot be caught on its way out of a static initialiser.
[[noreturn]] void report_uncaught() {
  try {
    if (const std::exception_ptr error = std::current_exception()) std::rethrow_exception(error);
  } catch (const std::exception& error) {
    report_and_exit(cat("it threw while loading: ", error.what()));
  } catch (...) {  // NOLINT(bugprone-empty-catch): reported below.
  }
  report_and_exit("it threw or terminated while loading");
}

[[noreturn]] void run_child(const std::function<void()>& attempt, int descriptor) {
  report_descriptor = descriptor;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core_dump{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_dump);
  const int nowhere = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
  std::set_terminate(report_uncaught);
  try {
    attempt();
  } catch (const std::exception& error) {
    report_and_exit(error.what());
  } catch (...) {
    report_uncaught();
  }
  report_and_exit(success);
}

}  // namespace

Trial::Trial(const std::function<void()>& attempt) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot try it");
  }
  _report = File(ends[0], "a plugin's trial");
  const File child_end(ends[1], "a plugin's trial");
  _child = fork();
  if (_child < 0) throw std::system_error(errno, std::generic_category(), "cannot try it");
  if (_child == 0) run_child(attempt, ends[1]);
}

Trial::~Trial() {
  if (_child > 0) stop_child();
}

int Trial::stop_child() {
  kill(_child, SIGKILL);
  int status = 0;
  waitpid(std::exchange(_child, -1), &status, 0);
  return status;
}

void Trial::require_success(double seconds) {
  pollfd report{.fd = _report.descriptor(), .events = POLLIN};
  if (poll(&report, 1, static_cast<int>(1000 * std::max(seconds - _watch.seconds(), 0.0))) <= 0) {
    throw std::runtime_error(cat("it hung: loading did not finish in ", seconds, " s (ZOO_PLUGIN_TIMEOUT)"));
  }
  std::string text(PIPE_BUF, '\0');
  text.resize(_report.read(text));
  if (text == success) return;
  if (!text.empty()) throw std::runtime_error(text);

  const int status = stop_child();
  if (WIFSIGNALED(status)) {
    throw std::runtime_error(cat("it crashed while loading: ", strsignal(WTERMSIG(status))));
  }
  throw std::runtime_error(cat("it exited while loading, with status ", WEXITSTATUS(status)));
}

}  // namespace zoo

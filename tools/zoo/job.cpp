#include "tools/zoo/job.h"

#include <algorithm>
#include <cmath>

#include "core/base/console.h"
#include "core/device/ranks.h"
#include "core/runtime/runtime.h"

namespace zoo::cli {
namespace {

/// How long a rank that has failed waits to see whether the others fail with it.
constexpr double patience_seconds = 5;

Outcome attempt(const std::function<Outcome()>& command) {
  std::optional<QuietConsole> quiet;
  if (!ranks().is_leader()) quiet.emplace();
  try {
    return command();
  } catch (const std::exception& error) {
    log(Severity::Error, message_of(error));
    return {dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1, message_of(error)};
  }
}

}  // namespace

int run_as_job(const std::function<Outcome()>& command) {
  join_ranks();
  if (ranks().is_alone()) return command().code;

  const auto [code, error] = attempt(command);
  const std::optional<std::vector<int>> codes =
      ranks().leave(code, error.empty() ? INFINITY : patience_seconds);
  const bool has_leader_spoken = ranks().is_leader() || (codes && codes->front() == code);
  if (!error.empty() && !has_leader_spoken) {
    log(Severity::Error, cat("rank ", ranks().seat.rank, ": ", error));
  }
  if (!codes) ranks().abort(code);
  return codes && codes->front() != 0 ? codes->front() : code;
}

}  // namespace zoo::cli

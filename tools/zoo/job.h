#pragma once

#include <functional>
#include <string>

namespace zoo::cli {

/// How one rank's command ended.
struct Outcome {
  int code = 0;
  std::string error;  ///< Empty unless it failed.
};

/// Runs a command alone, or as one rank of the job that mpirun or srun started. Only the leader speaks,
/// unless another rank fails in a way of its own; that ends them all. Returns the exit code.
int run_as_job(const std::function<Outcome()>& command);

}  // namespace zoo::cli

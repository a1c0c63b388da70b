#pragma once

#include <string>

#include "core/io/files.h"
#include "core/train/progress.h"

namespace zoo {

/// What one candidate of a cross-validated run gave and cost.
struct Standing {
  std::string name;
  Scores scores;  ///< Out of fold. None if it was left out.
  std::vector<double> fold_scores;
  double seconds = 0;
  double weight = 0;  ///< In the ensemble.
  std::string note;
};

/// "stopped by SIGINT", or without a signal "was cancelled".
std::string reason_for_stop(int signal);

/// How a run ended, for the user.
struct RunSummary {
  enum class Status : std::uint8_t { Finished, Interrupted, Failed };

  Status status = Status::Finished;
  std::string reason;
  int signal = 0;
  bool is_users_mistake = false;
  fs::path run;
  fs::path whole_run;  ///< What to resume, if this was only its first stage.
  Progress progress;
  Statements inputs;
  double epochs = 0;
  Monitor monitor;
  Evaluation best;  ///< What best/ holds.
  bool best_is_average = false;
  std::int64_t last_step = 0;  ///< What last/ holds.
  bool is_fine_tune = false;
  bool predicts = true;
  std::string baseline_rule;
  Monitor baseline_monitor;  ///< The monitor, or another metric if the baseline has no value for it.
  std::string device;
  std::size_t memory_peak = 0;  ///< In bytes. It is read once, so that the log and the output agree.
  std::size_t device_peak = 0;  ///< In bytes; 0 on the CPU.
  std::size_t ranks = 1;

  std::size_t folds = 0;  ///< These three are for a cross-validated run.
  Scores out_of_fold;
  std::vector<Standing> leaderboard;

  int exit_code() const;
  std::string text() const;
  Json json() const;
  /// Into the run's folder, if there is still room.
  void save() const;
};

}  // namespace zoo

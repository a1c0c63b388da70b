#pragma once

#include <optional>

#include "core/base/console.h"
#include "core/base/progress_display.h"
#include "core/train/checkpointer.h"
#include "core/train/evaluator.h"
#include "core/train/history.h"
#include "core/train/limits.h"
#include "core/train/profiler.h"
#include "core/train/schedule.h"
#include "core/train/training.h"
#include "core/train/updater.h"

namespace zoo {

/// The one training loop.
class Trainer {
 public:
  /// Does every check that can be done before the first step. It writes nothing, but to migrate an old run.
  Trainer(const TrainingJob& job, const Model& model, const TrainingData& data);

  RunSummary run();

 private:
  struct Ending {
    RunSummary::Status status;
    std::string reason;
    bool is_users_mistake = false;
  };

  /// The figures of the updates since the last line in the history.
  struct Window {
    Scores sums;
    double steps = 0;  ///< That `sums` holds.
    double examples = 0;
    double seconds = 0;
  };

  /// An update that a GPU may still be working on.
  struct Queued {
    PendingResult result;
    double done = 0;  ///< Of the run, after it.
  };

  void restore();
  void score_best_again();
  void plan_memory();
  void announce();

  Ending loop();
  /// Makes the ranks agree on cancellation and on the time. True if a checkpoint is due.
  bool synchronise_ranks();
  std::optional<Ending> ending() const;
  /// These two say why the run must stop, if it must. `settle` takes in the result of the queued update.
  std::optional<std::string> step();
  std::optional<std::string> settle();
  void show_progress(std::size_t examples);
  void record_window();
  /// False if it was cancelled.
  bool validate();
  void save_last();
  Ending close(Ending ending);
  /// False if it was cancelled.
  bool average_at_end();
  double closing_seconds() const;
  RunSummary summarize(const Ending& ending) const;

  const TrainingJob& _job;
  const Model& _model;
  const Subset& _valid;
  TrainerSettings _settings;
  bool _grows = _model.task().traits().grows;
  Progress _progress;
  Sampler _sampler;
  std::unique_ptr<Updater> _updater;
  Evaluator _evaluator;
  Checkpointer _checkpointer;
  Limits _limits;
  Schedule _schedule;

  std::unique_ptr<History> _history;  // Opened once the folder is ours, by the rank that writes.
  std::optional<Profiler> _profiler;
  std::optional<Queued> _queued;
  bool _is_cancelled = false;
  int _signal = 0;
  std::int64_t _first_step = _progress.step;
  std::optional<ProgressDisplay> _display;
  Window _window;
  double _learning_rate = 0;
  double _step_seconds = 0;
  double _validation_seconds = 0;
  Stopwatch _since_validation_shown;
};

}  // namespace zoo

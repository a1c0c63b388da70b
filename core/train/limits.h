#pragma once

#include <optional>
#include <string>

#include "core/settings/declarations.h"
#include "core/train/progress.h"

namespace zoo {

/// When a run ends, and how much of it is over.
class Limits {
 public:
  /// Rescales the time already used if `trainer.max_time` has changed.
  Limits(const TrainerSettings& settings, Progress& progress);

  /// Moves the run's clock on. `reserve` is the time that closing the run will take.
  void tick(double reserve);

  /// From 0 to 1, by whichever limit is nearest.
  double done(double epochs_done) const;

  /// Which limit has been reached, if any.
  std::optional<std::string> reached() const;

  /// "5,200 updates (200 epochs of 26)"
  std::string describe_plan(std::size_t batches_per_epoch) const;

 private:
  Progress& _progress;
  std::optional<std::int64_t> _steps;
  std::optional<std::int64_t> _epochs;
  std::optional<std::int64_t> _patience;
  std::optional<double> _seconds;
  double _seconds_before;  // Spent by earlier commands.
};

}  // namespace zoo

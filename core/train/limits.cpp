#include "core/train/limits.h"

#include <algorithm>
#include <utility>

#include "core/base/clock.h"
#include "core/base/format.h"
#include "core/base/session.h"
#include "zoo/text.h"

namespace zoo {

Limits::Limits(const TrainerSettings& settings, Progress& progress)
    : _progress(progress),
      _steps(settings.max_steps),
      _epochs(settings.max_epochs),
      _patience(settings.patience),
      _seconds(settings.max_seconds),
      _seconds_before(progress.seconds) {
  if (_seconds.value_or(0) != progress.time_limit) {
    progress.time_done = _seconds ? std::min(progress.seconds / *_seconds, 1.0) : 0;
    progress.time_limit = _seconds.value_or(0);
  }
  // Starting up uses time but none of the schedule.
  progress.seconds += Session::current().clock.seconds();
}

void Limits::tick(double reserve) {
  const double before =
      std::exchange(_progress.seconds, _seconds_before + Session::current().clock.seconds());
  if (!_seconds) return;
  // What is left of the schedule is spread over what is left of the time, so it neither jumps nor overruns.
  const double deadline = *_seconds - reserve;
  const double share = _progress.seconds < deadline ? (_progress.seconds - before) / (deadline - before) : 1;
  _progress.time_done = share < 1 ? _progress.time_done + ((1 - _progress.time_done) * share) : 1;
}

double Limits::done(double epochs_done) const {
  const double by_steps = _steps ? static_cast<double>(_progress.step) / static_cast<double>(*_steps) : 0;
  const double by_epochs = _epochs ? epochs_done / static_cast<double>(*_epochs) : 0;
  return std::min(std::max({by_steps, by_epochs, _progress.time_done}), 1.0);
}

std::optional<std::string> Limits::reached() const {
  if (_steps && _progress.step >= *_steps) {
    return cat("reached trainer.max_steps (", with_commas(*_steps), ')');
  }
  if (_epochs && _progress.cursor.epoch >= *_epochs) {
    return cat("reached trainer.max_epochs (", *_epochs, ')');
  }
  if (_seconds && _progress.time_done >= 1) {
    return cat("reached trainer.max_time (", format_duration(*_seconds), ')');
  }
  if (_patience && _progress.validations_since_best >= *_patience) {
    return cat("stopped early after ", count_of(*_patience, "validation"),
               " without a new best (trainer.patience)");
  }
  return std::nullopt;
}

std::string Limits::describe_plan(std::size_t batches_per_epoch) const {
  const auto per_epoch = static_cast<std::int64_t>(batches_per_epoch);
  std::optional<std::int64_t> steps = _steps;
  if (_epochs) {
    const auto in_epochs = static_cast<std::int64_t>(
        std::min(static_cast<double>(*_epochs) * static_cast<double>(per_epoch), 1e18));
    steps = std::min(steps.value_or(INT64_MAX), in_epochs);
  }
  std::vector<std::string> ends;
  if (steps) ends.push_back(count_of(*steps, "step"));
  if (_seconds) ends.push_back("as many steps as fit in " + format_duration(*_seconds));
  if (_patience) ends.push_back(cat("until ", count_of(*_patience, "validation"), " bring no new best"));
  return cat(join(ends, ", or "), " (", with_commas(per_epoch), " per epoch)");
}

}  // namespace zoo

#include "core/train/schedule.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace zoo {
namespace {

/// From `from` to `to` along half a cosine.
double glide(double from, double to, double share) {
  return to + ((from - to) * 0.5 * (1 + std::cos(std::numbers::pi * share)));
}

/// The rate as a share of its peak, before warm-up.
double shape_at(const ScheduleSettings& schedule, double step, double done) {
  using enum ScheduleSettings::Shape;
  const double last = schedule.final_ratio;
  switch (schedule.shape) {
    case Step:
    case Exponential: {
      const double periods = std::max(step - schedule.decay_start, 0.0) / schedule.decay_steps;
      return std::max(std::pow(schedule.decay_rate, schedule.shape == Step ? std::floor(periods) : periods),
                      last);
    }
    case InverseSqrt: {
      const double knee = std::max(schedule.warmup_steps, 1.0);
      return std::sqrt(knee / std::max(step + 1, knee));
    }
    case Linear:
      return std::lerp(1.0, last, std::max(done - schedule.hold, 0.0) / (1 - schedule.hold));
    case Cosine:
      return done < 1 ? glide(1, last, std::fmod(done * (schedule.restarts + 1), 1)) : last;
    case OneCycle:
      return done < schedule.peak_at ? glide(1.0 / 25, 1, done / schedule.peak_at)
                                     : glide(1, last, (done - schedule.peak_at) / (1 - schedule.peak_at));
    case Constant:
      break;
  }
  return 1;
}

}  // namespace

Schedule make_schedule(const OptimizerSettings& settings) {
  return [peak = settings.learning_rate, schedule = settings.schedule](std::int64_t step, double done) {
    const auto at = static_cast<double>(step);
    return peak * std::min(1.0, (at + 1) / std::max(schedule.warmup_steps, 1.0)) *
           shape_at(schedule, at, std::min(done, 1.0));
  };
}

}  // namespace zoo

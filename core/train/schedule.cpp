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
std::function<double(double step, double done)> make_shape(const Settings& settings) {
  const std::string& name = settings.text("optimizer.schedule");
  const double period = settings.real("optimizer.decay_steps");
  const double decay = settings.real("optimizer.decay_rate");
  const double last = settings.real("optimizer.final_ratio");

  if (name == "step" || name == "exponential") {
    return [=, start = settings.real("optimizer.decay_start"), jumps = name == "step"](double step, double) {
      const double periods = std::max(step - start, 0.0) / period;
      return std::max(std::pow(decay, jumps ? std::floor(periods) : periods), last);
    };
  }
  if (name == "inverse_sqrt") {
    const double knee = std::max(settings.real("optimizer.warmup_steps"), 1.0);
    return [=](double step, double) { return std::sqrt(knee / std::max(step + 1, knee)); };
  }
  if (name == "linear") {
    const double hold = settings.real("optimizer.hold");
    return [=](double, double done) { return std::lerp(1.0, last, std::max(done - hold, 0.0) / (1 - hold)); };
  }
  if (name == "cosine") {
    const double cycles = settings.real("optimizer.restarts") + 1;
    return [=](double, double done) { return done < 1 ? glide(1, last, std::fmod(done * cycles, 1)) : last; };
  }
  if (name == "one_cycle") {
    const double peak_at = settings.real("optimizer.peak_at");
    return [=](double, double done) {
      return done < peak_at ? glide(1.0 / 25, 1, done / peak_at)
                            : glide(1, last, (done - peak_at) / (1 - peak_at));
    };
  }
  return [](double, double) { return 1.0; };
}

}  // namespace

Schedule make_schedule(const Settings& settings) {
  return [peak = settings.real("optimizer.lr"), warmup = settings.real("optimizer.warmup_steps"),
          shape = make_shape(settings)](std::int64_t step, double done) {
    const auto at = static_cast<double>(step);
    return peak * std::min(1.0, (at + 1) / std::max(warmup, 1.0)) * shape(at, std::min(done, 1.0));
  };
}

}  // namespace zoo

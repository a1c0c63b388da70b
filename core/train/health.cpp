#include "core/train/health.h"

#include <algorithm>
#include <cmath>

#include "core/base/format.h"
#include "zoo/log.h"

namespace zoo {
namespace {

using Outcome = StepResult::Outcome;

/// About the rounding error of a float.
constexpr double least_movement = 1e-7;

std::string why_discarded(const StepResult& result) {
  if (result.outcome == Outcome::GradientTooLarge) {
    return cat("the gradient norm (", format_number(result.gradient_norm),
               ") reached optimizer.skip_norm. Raise that, or use optimizer.clip_norm instead.");
  }
  return cat(
      result.outcome == Outcome::LossNotFinite ? "the loss" : "the gradient",
      " was not finite (NaN or infinite). Lower optimizer.lr, or look for extreme values in the data.");
}

std::string discard_verdict(const Health& health) {
  return cat("the model is not learning: ", with_commas(health.discarded), " of ",
             count_of(health.steps, "update"), " were discarded, because ", health.last_discard);
}

std::string divergence_verdict(const Health& health) {
  return cat("the loss diverged: it started at ", format_number(health.first_loss),
             " and stays over ten times higher. Lower optimizer.lr, or set optimizer.clip_norm.");
}

constexpr const char* idle_verdict =
    "the model is not learning: the gradient is zero, so the loss does not reach the weights. Check "
    "trainer.freeze and the loss, or lower optimizer.lr if the network has saturated.";
constexpr const char* still_verdict =
    "the model is not learning: the weights do not move. Raise optimizer.lr.";

void track(double& level, bool is_bad, double drain) {
  level = is_bad ? level + 1 : std::max(level - drain, 0.0);
}

}  // namespace

std::optional<std::string> Health::observe(const StepResult& result, double max_bad_steps, double done) {
  if (result.outcome == Outcome::ScaleTooLarge) {
    ++rescaled;
    return std::nullopt;
  }
  ++steps;
  const bool is_discarded = result.outcome != Outcome::Applied;
  track(discard_level, is_discarded, 0.25);
  if (is_discarded) {
    last_discard = why_discarded(result);
    if (discarded++ == 0) warn("update ", with_commas(steps), " was discarded, because ", last_discard);
    return discard_level >= max_bad_steps ? std::optional(discard_verdict(*this)) : std::nullopt;
  }

  const double loss = result.loss.get("loss");
  if (steps - discarded == 1) first_loss = loss;
  track(divergence_level, loss > first_loss + (10 * std::max(std::abs(first_loss), 1.0)), 1);
  track(idle_level, result.gradient_norm == 0 && loss != 0, 1);
  if (divergence_level >= max_bad_steps) return divergence_verdict(*this);
  if (idle_level >= max_bad_steps) return idle_verdict;

  if (!result.movement) return std::nullopt;
  if (has_moved && *result.movement < least_movement && done < 0.9) {
    warn("the weights have stopped moving long before the end. The learning rate may have decayed too far.");
  }
  has_moved = has_moved || *result.movement >= least_movement;
  return has_moved ? std::nullopt : std::optional<std::string>(still_verdict);
}

void Health::give_fresh_start() {
  has_moved = false;
  discard_level = divergence_level = idle_level = 0;
}

std::optional<std::string> Health::final_verdict(std::optional<double> movement) const {
  const double half = static_cast<double>(steps) / 2;
  if (static_cast<double>(discarded) > half || (discarded > 0 && discard_level >= half)) {
    return discard_verdict(*this);
  }
  if (divergence_level > half || is_diverging()) return divergence_verdict(*this);
  if (idle_level > half) return idle_verdict;
  if (!has_moved && movement && *movement < least_movement) return still_verdict;
  return std::nullopt;
}

}  // namespace zoo

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/metrics/scores.h"

namespace zoo {

struct StepResult {
  enum class Outcome : std::uint8_t {
    Applied,
    LossNotFinite,
    GradientNotFinite,
    GradientTooLarge,
    ScaleTooLarge
  };

  Outcome outcome = Outcome::Applied;
  Scores loss;  ///< The total as "loss", then its terms if there are several.
  double gradient_norm = 0;
  /// How far the weights went since this was last measured, relative to their size. Measured now and then.
  std::optional<double> movement;
};

/// Watches the updates for a run that has stopped learning. The fields are part of a run's saved state.
struct Health {
  std::int64_t steps = 0;
  std::int64_t discarded = 0;
  std::int64_t rescaled = 0;  ///< Passed over to lower the loss scale of fp16, and not among `steps`.
  double first_loss = 0;
  bool has_moved = false;
  // Each grows by one with a bad update and drains with good ones, so that only lasting trouble adds up.
  double discard_level = 0;
  double divergence_level = 0;
  double idle_level = 0;
  std::string last_discard;

  /// Returns why the run must stop, if it must. `done` is the share of it that is over.
  std::optional<std::string> observe(const StepResult& result, double max_bad_steps, double done);

  /// The same for a run that ends before trouble could last `max_bad_steps`.
  std::optional<std::string> final_verdict(std::optional<double> movement) const;

  /// Whether the loss has stayed high for several updates, though not yet for `max_bad_steps`.
  bool is_diverging() const { return divergence_level >= 5; }

  /// Forgets the recent past, once the user has changed the settings that caused it.
  void give_fresh_start();

  /// Whether the weights are fit to become the checkpoint that a resumed run starts from.
  bool is_sound() const { return divergence_level == 0 && discard_level < 1; }
};

}  // namespace zoo

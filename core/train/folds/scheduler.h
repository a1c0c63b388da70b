#pragma once

#include <deque>
#include <functional>

#include "core/base/progress_display.h"
#include "core/train/folds/contest.h"
#include "core/train/folds/crew.h"
#include "core/train/folds/folds.h"

namespace zoo {

/// Decides which fit comes next, and with how much time and data, and enters the results in the contest.
class Scheduler {
 public:
  struct Terms {
    const Model& model;  ///< With the run's recipe and assets.
    const Checkpoint* parent;
    const Subset& data;
    const Folds& folds;
    bool refits;
    std::function<double()> seconds_left;  ///< Infinite without `trainer.max_time`.
    std::function<bool()> is_stopped;
    std::function<void(const Entrant&)> on_fit;
  };

  Scheduler(Terms terms, Contest& contest);

  /// Trains each entrant on the folds that it lacks. Throws if none gets through them all, unless the run is
  /// stopped.
  void train_folds();
  /// Trains these again on all the examples, for as many epochs as did best on the folds.
  void refit(const std::vector<std::size_t>& entrants);

 private:
  struct Order {
    std::size_t entrant;
    std::size_t fold;
    double seconds;
    double expected_seconds;
  };

  double usual_seconds(const Entrant& entrant) const;
  std::vector<std::size_t> folds_lacked(const Entrant& entrant) const;
  void admit(std::size_t index);
  void limit_examples(Entrant& entrant, double available) const;
  bool has_result() const;
  bool is_too_late_for(const Order& order);
  FitPlan plan_of(const Order& order) const;
  /// Until the orders are carried out. `next` may give more whenever there are none.
  void work(const std::function<bool()>& next);
  void enter(Crew::Outcome outcome);

  Terms _terms;
  Contest& _contest;
  Crew _crew;
  std::deque<Order> _orders;
  std::exception_ptr _first_failure;
  bool _has_admitted = false;
  std::size_t _ended = 0;
};

/// The examples that a fold's model is scored on.
std::vector<ExampleId> scored_examples(const Folds& folds, const Contest& contest, std::size_t fold);

/// A new contest of the family's candidates, or of the run's own model. With very many examples for the time,
/// it has a single fold.
Contest plan_contest(const Model& model, const Subset& data, const Folds& folds, double seconds);

}  // namespace zoo

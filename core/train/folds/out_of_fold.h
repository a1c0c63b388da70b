#pragma once

#include "core/train/evaluator.h"
#include "core/train/folds/contest.h"
#include "core/train/folds/folds.h"
#include "core/train/summary.h"

namespace zoo {

/// Joins and scores what the folds' models predicted for the examples that each had not seen.
class OutOfFold {
 public:
  /// It refers to the contest.
  OutOfFold(const Model& model, const Subset& data, const Folds& folds, const Contest& contest);

  /// The run's monitor, unless that is the loss: candidates may differ in theirs.
  const Monitor& monitor() const { return _monitor; }

  Scores score(const HeldOut& predicted) const;
  /// With no scores, unless it has been trained on every fold.
  Standing standing_of(const Entrant& entrant) const;

  /// The weight of each entrant in the ensemble.
  std::vector<double> select() const;
  HeldOut of_ensemble(const std::vector<double>& weights) const;

 private:
  HeldOut of(const Entrant& entrant) const;
  /// It passes over a metric that needs more than a row for each example, as perplexity does.
  Scores score_on(std::vector<const MetricSpec*> metrics, const NamedTensors& outputs,
                  const NamedTexts& texts) const;

  const Contest& _contest;
  std::vector<std::string> _parts;
  std::vector<const MetricSpec*> _metrics;
  const MetricSpec* _monitored;
  Monitor _monitor;
  HeldOut _examples;                 // Without outputs.
  std::vector<std::int64_t> _order;  // Each one's place among the folds' examples, laid end to end.
};

}  // namespace zoo

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plugins/tabular/decisions/conformal.h"
#include "plugins/tabular/decisions/request.h"
#include "plugins/tabular/schema.h"

namespace zoo::tabular {

struct TargetCalibration;

/// A request as one model can follow it: its targets' temperatures, thresholds and intervals. What needs a
/// calibration that the model lacks is left undone, since training and inspecting must go on without.
class Decisions {
 public:
  Decisions() = default;
  /// Throws an InputError if the request does not suit the targets.
  Decisions(DecisionRequest request, const Schema& schema);

  const DecisionRequest& request() const { return _request; }

  /// These two take a target's place in the schema.
  double temperature(std::size_t target) const { return _rules.at(target).temperature; }
  std::optional<double> threshold(std::size_t target) const { return _rules.at(target).threshold; }

  bool has_bounds() const { return _has_bounds; }
  /// From [rows, features] and [rows, targets] to [rows, targets, 2]; or nothing without an interval.
  std::vector<double> bounds(std::span<const float> features, std::span<const double> estimates) const;

  /// Why the request cannot be followed in full; empty if it can.
  const std::string& obstacle() const { return _obstacle; }
  /// Throws that as an InputError. The second passes over what is only the model's default.
  void require_possible() const;
  void require_possible_as_given() const;
  /// Throws an InputError if the user gave a threshold or an interval.
  void refuse_given(const std::string& reason) const;

  /// How each threshold was chosen, for the log.
  const std::vector<std::string>& choices() const { return _choices; }
  void warn_if_uncalibrated() const;

 private:
  struct Rule {
    double temperature = 1;
    std::optional<double> threshold;
    Reach reach;
    double centre = 0;  // These two are the target's.
    double spread = 1;
  };

  void check_targets(const Schema& schema) const;
  void choose_threshold(const Target& target, std::size_t index);
  void choose_reach(std::size_t index);
  /// Null, with the obstacle set, if the model has none.
  const TargetCalibration* calibration_for(const DecisionRequest::Source& source, std::size_t index);

  DecisionRequest _request;
  std::shared_ptr<const Calibration> _calibration;
  std::vector<Rule> _rules;
  bool _has_classes = false;
  bool _has_bounds = false;
  std::string _obstacle;
  std::vector<std::string> _choices;
};

}  // namespace zoo::tabular

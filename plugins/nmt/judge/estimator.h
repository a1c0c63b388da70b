#pragma once

#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "zoo/other_model.h"
#include "zoo/settings.h"

namespace zoo::nmt {

/// The model that `decode.qe` names. Threads may share it.
class Estimator {
 public:
  explicit Estimator(Settings settings) : _settings(std::move(settings)) {}

  const std::string& name() const { return _settings.text("decode.qe"); }

  /// The first call loads it, so an ensemble's members never do.
  const OtherModel& model() const;

  /// For each pair, 1 minus its HTER, or its score from a model that knows no HTER.
  std::vector<double> quality(std::vector<std::string> sources, std::vector<std::string> translations) const;

 private:
  Settings _settings;
  mutable std::mutex _loading;
  mutable OtherModel _model;
};

}  // namespace zoo::nmt

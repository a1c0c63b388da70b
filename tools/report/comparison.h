#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/json.h"
#include "core/model/open_model.h"

namespace zoo::report {

/// Saved models side by side.
class Comparison {
 public:
  struct Entrant {
    std::string name;
    SavedModel saved;
    Json summary;  ///< Its run's; an empty object if it has none.
  };

  explicit Comparison(std::vector<Entrant> entrants);

  std::string text() const;
  Json json() const;

 private:
  void find_differing_settings();
  void judge_validation();
  std::vector<std::string> metrics() const;
  /// Nothing unless the scores can be compared and the metric has a direction.
  std::optional<double> best_score(const std::string& metric) const;

  std::vector<Entrant> _entrants;
  std::vector<std::string> _differing;  // Keys of settings.
  std::optional<bool> _is_comparable;   // Nothing if that cannot be told.
  std::vector<std::string> _notes;      // Why not.
};

}  // namespace zoo::report

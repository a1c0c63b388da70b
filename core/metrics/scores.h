#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/base/json.h"
#include "zoo/metric.h"

namespace zoo {

/// Named figures, in the order they are shown.
class Scores {
 public:
  /// Adds to the figure of that name, which starts at 0.
  void add(const std::string& name, double value);

  /// NaN if there is none.
  double get(const std::string& name) const;

  bool contains(const std::string& name) const;
  bool empty() const { return _figures.empty(); }
  auto begin() const { return _figures.begin(); }
  auto end() const { return _figures.end(); }

  /// "accuracy 0.8612, loss 0.3011"
  std::string text() const;

 private:
  using Figure = std::pair<std::string, double>;
  std::vector<Figure> _figures;
};

/// JSON has no NaN, so an undefined figure is null.
void to_json(Json& json, const Scores& scores);
void from_json(const Json& json, Scores& scores);

/// The figure that decides which of two models is better.
struct Monitor {
  std::string name;
  Goal goal = Goal::Minimise;

  /// An undefined figure loses to any other, and the loss decides a tie.
  bool prefers(const Scores& challenger, const Scores& holder) const;
};

}  // namespace zoo

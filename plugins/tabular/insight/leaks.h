#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plugins/tabular/insight/sample.h"
#include "plugins/tabular/setup.h"

namespace zoo::tabular {

struct Leak {
  std::string column;
  std::string evidence;       ///< What follows the column's name in a sentence.
  bool may_be_group = false;  ///< It has many values, and each repeats.
};

/// Finds the columns that alone predict a target almost perfectly, by leaving rows out in turn.
class LeakFinder {
 public:
  /// It refers to both arguments.
  LeakFinder(const Setup& setup, std::span<const SampledRow> rows);

  /// `sorted` is the column's cells in those rows. Any thread may ask.
  std::optional<Leak> find(const Column& column, std::span<const SampledCell> sorted) const;

 private:
  using Level = std::span<const SampledCell>;

  bool can_teach_itself(Level level) const;
  std::optional<std::string> judge(const Column& column, std::span<const Level> levels,
                                   std::size_t target) const;
  std::optional<std::string> judge_missing(std::span<const SampledCell> missing, std::size_t target) const;

  const Setup& _setup;
  std::span<const SampledRow> _rows;
  std::vector<std::vector<double>> _truths;  // [targets][rows]: the class, or the value's rank.
};

void warn_of_leaks(std::span<const std::optional<Leak>> leaks, const Settings& settings);

}  // namespace zoo::tabular

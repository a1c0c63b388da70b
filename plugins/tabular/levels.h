#pragma once

#include <span>
#include <string>
#include <vector>

#include "plugins/tabular/schema.h"

namespace zoo::tabular {

/// Values of a column at which to show its effect.
struct Levels {
  std::vector<float> features;     ///< [levels, the column's features]
  std::vector<double> x;           ///< In the column's own units, or each name's number.
  std::vector<std::string> names;  ///< Of categories and dates.
  std::string unit;
  bool is_ordered = true;
};

/// `features` are the column's own, row after row. No level tells of a single row: each is a round number, or
/// a value that several share. The column is not free text.
Levels levels_of(const Schema& schema, const Column& column, std::span<const float> features);

}  // namespace zoo::tabular

#pragma once

#include <string>
#include <string_view>

#include "zoo/table_reader.h"

namespace zoo::tabular {

/// How training wrote a column's numbers, so that a cell with another symbol is not taken at face value.
struct Notation {
  /// "%", a currency, or none. With "*", as in a model of 0.1.0, each cell speaks for itself.
  std::string symbol = "*";
  double least = 0;  ///< Of the numbers that were written so. 40% is 0.4.
  double greatest = 0;

  bool is_percent() const { return symbol == "%"; }

  /// The cell's `number` on the column's scale. Ambiguous if it is in another currency, or if the range does
  /// not show what a % on only one side means.
  NumericCell convert(std::string_view cell, NumericCell number) const;
  /// The end of a message that starts with such a cell.
  std::string why_not(std::string_view cell) const;
};

}  // namespace zoo::tabular

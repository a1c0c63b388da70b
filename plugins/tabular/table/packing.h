#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "plugins/tabular/cells/dates.h"
#include "zoo/table_reader.h"

namespace zoo::tabular {

/// A table's format, and whether its records are text or packed. A packed one holds its line, a float for
/// each column, and then the text of each cell whose float is NaN.
struct RowFormat : TableFormat {
  std::vector<double> origins;                ///< What each column's floats are added to. Empty for text.
  DateOrder date_order = DateOrder::Unknown;  ///< If the user has named it.

  /// Cuts a record into cells, and gives the `wanted` ones as numbers. Where a value is NaN, the cell's text
  /// decides; elsewhere the text may be empty.
  void parse(const Record& record, Cells& cells, std::span<const std::size_t> wanted,
             std::span<double> values) const;
};

inline bool is_far_from_zero(double centre, double spread) {
  return spread < std::abs(centre) / 100;
}
/// Keeps a float's digits for the differences in a column that lies far from zero. `sample` is its first
/// numbers.
double origin_of(std::vector<double> sample);
inline constexpr std::size_t origin_sample_rows = 256;
/// False if a float added to the origin would lose the value's digits.
inline bool suits_origin(double value, double origin) {
  return std::abs(value) < 1e38 && std::abs(value) >= std::abs(origin) / 2;
}

/// It has no branch, so that it vectorises.
inline bool has_nan(std::span<const float> floats) {
  unsigned found = 0;
  for (const float value : floats) found |= static_cast<unsigned>(std::isnan(value));
  return found != 0;
}

/// `texts` has one for each NaN among the `floats`. `record` only lends its memory.
std::string pack_row(std::int64_t line, std::span<const float> floats,
                     std::span<const std::string_view> texts, std::string record = {});
Record packed_record(std::string bytes);

}  // namespace zoo::tabular

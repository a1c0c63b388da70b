#pragma once

#include "plugins/tabular/schema.h"
#include "plugins/tabular/table/layout.h"

namespace zoo::tabular {

/// A number with letters behind it: 12.5 kg.
struct Quantity {
  NumericCell number;
  std::string unit;  ///< In one letter case, and in the singular.
};

std::optional<Quantity> parse_quantity(std::string_view cell, const TableFormat& table);

/// A cell of a numeric column: a number, in the column's unit and notation, or a yes or no in a column of
/// flags, or a part of a date.
NumericCell read_value(const Column& column, std::string_view cell, const RowFormat& table);

/// The category of a cell in a column of DatePart::Day. Empty if it is no date.
std::string day_of(const Column& column, std::string_view cell, const RowFormat& table);

/// Throws the error for a cell that `read_value` gave no usable number for. `wanted` is its place in the
/// layout.
[[noreturn]] void refuse_value(const Column& column, std::string_view cell, const Layout& layout,
                               const Record& record, std::size_t wanted);

}  // namespace zoo::tabular

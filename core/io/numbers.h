#pragma once

#include <optional>
#include <string_view>

#include "zoo/table_reader.h"

namespace zoo {

/// The whole text as a number in C's spelling.
std::optional<double> parse_plain_number(std::string_view text);

/// A number as people and spreadsheets write it: 1,234.5  1.234,5  1 234  +3  −3  (3)  12%  $5  $(5.00)  $-
/// USD 5  5,- €  5-  5 CR.
/// `decimal_mark` only decides the forms that can be read both ways, such as 1,234.
NumericCell parse_number(std::string_view cell, DecimalMark decimal_mark);

/// The decimal mark that this cell proves its file to use, if it does.
std::optional<char> decimal_mark_shown_by(std::string_view cell);

}  // namespace zoo

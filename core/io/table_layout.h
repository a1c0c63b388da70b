#pragma once

#include <deque>
#include <string>

#include "zoo/table_reader.h"

namespace zoo {

struct TableLayout {
  TableFormat format;
  std::string header;  ///< As written.
  std::int64_t title_rows = 0;
};

/// From some of a table's rows.
DecimalMark find_decimal_mark(const std::deque<Record>& rows, char separator);

/// Finds a table's separator, header and decimal mark from its first lines, and removes the header and
/// whatever stands above it from `lines`.
TableLayout find_table_layout(const std::string& name, std::deque<Record>& lines, const TableHints& hints);

}  // namespace zoo

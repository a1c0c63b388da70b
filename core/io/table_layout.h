#pragma once

#include <deque>

#include "zoo/table_reader.h"

namespace zoo {

/// Finds a table's separator, header and decimal mark from its first lines, and removes the header and
/// whatever stands above it from `lines`.
TableFormat find_table_format(const std::string& name, std::deque<Record>& lines, const TableHints& hints);

}  // namespace zoo

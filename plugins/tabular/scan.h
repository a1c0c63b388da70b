#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "zoo/table_reader.h"

namespace zoo::tabular {

/// A file's format, and where in it each wanted column stands.
struct Layout {
  /// Throws an InputError that names the columns the file lacks.
  Layout(TableFormat table, const std::vector<std::string>& wanted);

  TableFormat format;
  std::vector<std::size_t> positions;
};

/// Reads every table in blocks of rows that are small enough to stay in cache.
void scan_tables(const Inputs& inputs, const TableHints& hints, const std::vector<std::string>& wanted,
                 const std::function<void(const Layout&, std::span<const Record>)>& visit);

/// Throws the error for a number that cannot be used: an infinite one, or 1,234 with no known decimal mark.
[[noreturn]] void refuse_number(const Layout& layout, const Record& record, std::size_t wanted,
                                std::string_view cell);

}  // namespace zoo::tabular

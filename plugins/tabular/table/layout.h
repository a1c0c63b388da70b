#pragma once

#include <optional>

#include "plugins/tabular/table/parsed_table.h"

namespace zoo::tabular {

/// A file's format, and where in it each wanted column stands.
struct Layout {
  /// Throws an InputError that names the columns the file lacks.
  Layout(RowFormat table, const std::vector<std::string>& wanted);

  /// Where another column stands, if the file has it.
  std::optional<std::size_t> find(const std::string& name) const;

  RowFormat format;
  std::vector<std::size_t> positions;
};

/// Reads every table, by way of the cache, in blocks of rows. Totals are left out.
void scan_tables(const Inputs& inputs, const TableOptions& options, const std::vector<std::string>& wanted,
                 const std::function<void(const Layout&, std::span<const Record>)>& visit);

}  // namespace zoo::tabular

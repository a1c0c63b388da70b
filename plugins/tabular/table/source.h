#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "plugins/tabular/table/packing.h"
#include "zoo/table_files.h"

namespace zoo::tabular {

struct TableOptions {
  TableHints hints;
  std::filesystem::path cache_dir;
  /// Names or patterns of columns whose numbers must keep their spelling, such as labels and ids.
  std::vector<std::string> as_written;
  std::vector<std::string>
      labels;  ///< `scan_tables` passes over a row in which one of these columns is empty.
  std::vector<std::string> missing;  ///< See TableFormat.
  DateOrder date_order = DateOrder::Unknown;
  bool leaves_out_totals = true;
  /// For a model that knows its columns by position: gives them its names.
  std::function<void(TableFormat& table)> rename;
  std::optional<std::string> sheet;
  bool names_workbook = false;  ///< The command reads one, so `sheet` has an effect.

  /// For a table that is no workbook.
  void refuse_idle_sheet(const InputFile& file) const;

  /// Completes the format, and returns for each column whether it is `as_written`.
  std::vector<char> apply(RowFormat& table) const;
};

/// Streams the rows of a table of any kind.
class TableSource {
 public:
  virtual ~TableSource() = default;

  /// Fills `record` with the next row; false at the end.
  virtual bool next(Record& record) = 0;
  /// The next rows, as many as stay in the processor's cache. None at the end.
  std::vector<Record> next_block();

  /// See TableReader.
  virtual void count_passed_over(const Account& /*account*/) {}
  /// Whether the file itself says that the column holds text.
  virtual bool declares_text(std::size_t /*column*/) const { return false; }

  RowFormat format;
  std::vector<char> is_as_written;  ///< By column.
};

std::size_t block_rows(const TableFormat& table);

std::unique_ptr<TableSource> open_table(const InputFile& file, const TableOptions& options);
/// Parquet or Arrow.
std::unique_ptr<TableSource> open_columnar(const InputFile& file, TableKind kind,
                                           const TableOptions& options);

}  // namespace zoo::tabular

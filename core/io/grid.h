#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "zoo/table_files.h"

namespace zoo {

struct GridCell {
  std::string text;
  bool is_number = false;  ///< The file says so, and its point is then a decimal one whatever the texts show.
};

struct GridRow {
  std::vector<GridCell> cells;  ///< Empty ones at the end may be left off.
  std::int64_t line = 0;        ///< Greater than the row's before.
};

/// Rows of cells, as a sheet or JSON has them.
class Grid {
 public:
  virtual ~Grid() = default;

  /// False at the end.
  virtual bool next(GridRow& row) = 0;
};

/// Without `columns`, the grid is read like a CSV file: its header is sought among its rows, and the lines
/// that it skips are blank rows. With them, all that it gives are rows.
std::unique_ptr<CellReader> read_grid(std::unique_ptr<Grid> grid, const std::string& name,
                                      std::vector<std::string> columns, const TableHints& hints);

}  // namespace zoo

#pragma once

#include <functional>
#include <set>

#include "plugins/tabular/table/source.h"
#include "zoo/record_cache.h"

namespace zoo::tabular {

/// A table as packed rows in the cache. The file is parsed only if it is new or has changed. The rows do not
/// depend on a model, so learning the statistics and training share them. Any thread may read them.
/// It accounts only for the lines that give no row.
class ParsedTable {
 public:
  ParsedTable(const InputFile& file, const TableOptions& options);

  const RowFormat& format() const { return _format; }
  std::size_t size() const { return _rows.size() - 1; }
  Record read(std::size_t row) const { return packed_record(_rows.read(row)); }

  /// The lines of the rows that only sum up others.
  const std::set<std::int64_t>& totals() const { return _totals; }

  /// All the rows in order, a block at a time.
  void scan(const std::function<void(std::span<const Record> block)>& visit) const;

 private:
  RecordCache parse(const InputFile& file, const TableOptions& options);

  RowFormat _format;
  RecordCache _rows;  // And behind them, the totals' lines.
  std::set<std::int64_t> _totals;
};

}  // namespace zoo::tabular

#pragma once

#include "plugins/tabular/table/source.h"
#include "zoo/records.h"

namespace zoo::tabular {

/// Rows in memory that are one part of a longer table. They are read as Parquet's are: numbers are never
/// spelt, and nothing is guessed of the text, since another part might show otherwise.
class TablePart {
 public:
  TablePart(const InputFile& file, const TableOptions& options, std::int64_t first_line);

  const RowFormat& format() const { return _format; }
  std::size_t size() const { return _rows->size(); }
  std::int64_t line_of(std::size_t row) const { return _first_line + static_cast<std::int64_t>(row); }

  /// Sets a column's origin. One from the part's own values would make a row's rounding depend on the others.
  void expect(std::size_t column, double centre, double spread);

  /// Visits some rows as packed records. Any number of threads may do so at once.
  void read(std::size_t first, std::size_t count, const std::function<void(const Record&)>& visit) const;

 private:
  void load_tile(std::size_t first, std::size_t count, std::vector<float>& tile) const;
  std::string_view text_of(std::size_t row, std::size_t index, std::string& storage) const;

  std::shared_ptr<const records::Batch> _rows;
  std::int64_t _first_line;
  RowFormat _format;
  std::vector<std::size_t> _numeric;
  std::vector<double> _missing;
};

}  // namespace zoo::tabular

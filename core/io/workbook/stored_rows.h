#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "core/io/workbook/strings.h"

namespace zoo {

struct StoredCell {
  enum class Type : std::uint8_t { Number, Boolean, SharedString, Text };

  std::uint32_t column = 0;
  std::uint32_t style = 0;
  Type type = Type::Number;
  bool has_formula = false;
  std::string value;  ///< Of a formula, what it last gave.
};

struct StoredRow {
  std::uint32_t number = 0;  ///< From 1.
  std::vector<StoredCell> cells;
};

/// Streams a sheet's cells as its XML has them, but only those with a value or a formula, and only their
/// rows.
class StoredRows {
 public:
  StoredRows(const InputFile& file, const std::string& part);

  std::optional<StoredRow> next();

 private:
  void open(const XmlElement& element);
  void open_row(const XmlElement& element);
  void open_cell(const XmlElement& element);
  void close(std::string_view element);

  std::deque<StoredRow> _rows;
  StoredRow _row;
  std::size_t _row_bytes = 0;
  std::uint32_t _next_column = 0;
  StoredCell _cell;
  CellText _text;
  bool _is_in_data = false;
  WorkbookPart _part;
};

}  // namespace zoo

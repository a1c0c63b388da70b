#include "core/io/workbook/stored_rows.h"

#include <utility>

#include "core/base/format.h"
#include "zoo/line_reader.h"

namespace zoo {
namespace {

constexpr std::uint32_t max_sheet_columns = 16'384;
// Excel shows a sixteenth of these, but programs write more.
constexpr std::uint32_t max_sheet_rows = 1U << 24U;

/// From 0, for a reference such as AB12.
std::uint32_t column_of(std::string_view reference) {
  std::uint32_t column = 0;
  for (const char c : reference.substr(0, 4)) {
    if (c >= 'A' && c <= 'Z') column = (26 * column) + (c - 'A' + 1);
  }
  return column - 1;
}

StoredCell::Type cell_type_of(std::string_view word) {
  using enum StoredCell::Type;
  if (word.empty() || word == "n") return Number;
  if (word == "s") return SharedString;
  return word == "b" ? Boolean : Text;  // Also errors, and dates in ISO 8601.
}

}  // namespace

StoredRows::StoredRows(const InputFile& file, const std::string& part)
    : _part(file, part,
            {[this](const XmlElement& element) { open(element); },
             [this](std::string_view piece) { _text.add(piece); },
             [this](std::string_view element) { close(element); }}) {}

std::optional<StoredRow> StoredRows::next() {
  while (_rows.empty()) {
    if (!_part.advance()) return std::nullopt;
  }
  StoredRow row = std::move(_rows.front());
  _rows.pop_front();
  return row;
}

void StoredRows::open(const XmlElement& element) {
  if (!_is_in_data) {
    _is_in_data = element.name == "sheetData";
    return;
  }
  _text.open(element.name);
  if (element.name == "c") open_cell(element);
  if (element.name == "row") open_row(element);
  if (element.name == "f") _cell.has_formula = true;
}

void StoredRows::open_row(const XmlElement& element) {
  const std::uint32_t number = index_in(element["r"], _row.number + 1);
  if (number <= _row.number) throw InputError(cat("row ", number, " is out of order."));
  if (number > max_sheet_rows) {
    throw InputError(cat("it has over ", count_of(max_sheet_rows, "row"), ", the limit."));
  }
  _row.number = number;
  _row_bytes = 0;
  _next_column = 0;
}

void StoredRows::open_cell(const XmlElement& element) {
  const std::string_view reference = element["r"];
  const std::uint32_t column = reference.empty() ? _next_column : column_of(reference);
  if (column >= max_sheet_columns) {
    throw InputError(cat("row ", _row.number, " has a cell beyond the last column."));
  }
  _cell = {.column = column, .style = index_in(element["s"], 0), .type = cell_type_of(element["t"])};
  _next_column = column + 1;
}

void StoredRows::close(std::string_view element) {
  if (!_is_in_data) return;
  _text.close(element);
  if (element == "c") {
    _cell.value = _text.take();
    _row_bytes += sizeof _cell + _cell.value.size();
    if (_row_bytes > LineReader::max_line_bytes) {
      throw InputError(
          cat("row ", _row.number, " is over ", format_bytes(LineReader::max_line_bytes), ", the limit."));
    }
    if (!_cell.value.empty() || _cell.has_formula) _row.cells.push_back(std::exchange(_cell, {}));
  } else if (element == "row" && !_row.cells.empty()) {
    _rows.push_back({_row.number, std::exchange(_row.cells, {})});
  } else if (element == "sheetData") {
    _is_in_data = false;
  }
}

}  // namespace zoo

#include "core/io/grid.h"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <utility>

#include "core/io/csv_syntax.h"
#include "core/io/table_layout.h"
#include "core/io/typed_rows.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/text.h"

namespace zoo {
namespace {

constexpr std::size_t grid_sample_rows = 1000;
constexpr std::size_t grid_sample_bytes = std::size_t{4} << 20U;

/// As a CSV file's cell is read: with LF alone for a line's end.
void append_text(std::string& record, std::string_view text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\r' || !text.substr(i + 1).starts_with('\n')) record += text[i] == '\0' ? ' ' : text[i];
  }
}

void append_number(std::string& record, std::string_view text, DecimalMark mark) {
  if (mark == DecimalMark::Point || mark == DecimalMark::LikelyPoint) {
    record += text;
    return;
  }
  const std::size_t unit = std::min(text.find('%'), text.size());
  std::string digits(text.substr(0, unit));
  clarify_point(digits);
  record.append(digits).append(text.substr(unit));
}

Record record_of(const GridRow& row, std::size_t width, DecimalMark mark) {
  Record record{.line = row.line};
  for (std::size_t column = 0; column < width; ++column) {
    if (column > 0) record.text += typed_separator;
    if (column >= row.cells.size()) continue;
    if (row.cells[column].is_number) {
      append_number(record.text, row.cells[column].text, mark);
    } else {
      append_text(record.text, row.cells[column].text);
    }
  }
  return record;
}

class GridReader : public CellReader {
 public:
  GridReader(std::unique_ptr<Grid> grid, const std::string& name, std::vector<std::string> columns,
             const TableHints& hints)
      : _grid(std::move(grid)),
        _format{.name = name, .columns = std::move(columns), .separator = typed_separator} {
    if (hints.separator) {
      throw InputError(cat("data.separator has no effect on ", name, ", which is not CSV."));
    }
    take_sample();
    if (_format.columns.empty()) find_header(hints);
    _format.decimal_mark = hints.decimal_mark ? *hints.decimal_mark : decimal_mark_of_texts();
  }

  const TableFormat& format() const override { return _format; }

  bool next(Record& record) override {
    while (next_row()) {
      if (_header && is_passed_over()) continue;
      record = record_of(_row, _format.columns.size(), _format.decimal_mark);
      return true;
    }
    _blank_rows.report(_format.name, "passed over for having only empty cells", "row");
    _repeated_headers.report(_format.name, "passed over for repeating the header", "row");
    return false;
  }

  void count_passed_over(const Account& account) override {
    for (const auto& [reason, rows] : _uncounted) account.leave_out(reason, static_cast<double>(rows));
    _uncounted.clear();
  }

 private:
  void take_sample() {
    for (std::size_t bytes = 0; _sample.size() < grid_sample_rows &&
                                (bytes < grid_sample_bytes || _sample.size() < 4) && _grid->next(_row);) {
      for (const GridCell& cell : _row.cells) bytes += sizeof cell + cell.text.size();
      _sample.push_back(std::exchange(_row, {}));
    }
  }

  void find_header(TableHints hints) {
    std::size_t width = 0;
    for (const GridRow& row : _sample) width = std::max(width, row.cells.size());
    std::deque<Record> lines;
    for (const GridRow& row : _sample) lines.push_back(record_of(row, width, DecimalMark::Point));
    hints.separator = typed_separator;
    TableLayout layout = find_table_layout(_format.name, lines, hints);
    _format.columns = std::move(layout.format.columns);
    if (layout.title_rows > 0) _uncounted["above the header"] = layout.title_rows;
    while (_sample.size() > lines.size()) next_row();
    _header.emplace(_row).cells.resize(_format.columns.size());
    _last_line = _row.line;
  }

  DecimalMark decimal_mark_of_texts() const {
    std::deque<Record> texts;
    for (GridRow row : _sample) {
      for (GridCell& cell : row.cells) {
        if (cell.is_number) cell = {};
      }
      texts.push_back(record_of(row, _format.columns.size(), DecimalMark::Point));
    }
    return find_decimal_mark(texts, typed_separator);
  }

  bool next_row() {
    if (_sample.empty()) return _grid->next(_row);
    _row = std::move(_sample.front());
    _sample.pop_front();
    return true;
  }

  bool is_passed_over() {
    while (++_last_line < _row.line) pass_over(_blank_rows, "blank");
    const std::size_t width = _format.columns.size();
    // Notes are set apart by an empty column. Without one, this is a column that has lost its name.
    if (_row.cells.size() > width && !_row.cells[width].text.empty()) {
      throw InputError(cat(_format.name, ':', _row.line, ": ", quote(_row.cells[width].text),
                           " stands right behind the last named column. Name its column in the header."));
    }
    _row.cells.resize(width);
    if (std::ranges::all_of(_row.cells, &std::string::empty, &GridCell::text)) {
      pass_over(_blank_rows, "blank");
    } else if (width > 1 && repeats_header()) {
      pass_over(_repeated_headers, "repeated header");
    } else {
      return false;
    }
    return true;
  }

  bool repeats_header() const {
    return _header && std::ranges::equal(_row.cells, _header->cells, {}, &GridCell::text, &GridCell::text);
  }

  void pass_over(Tally& tally, std::string_view reason) {
    tally.add([&] { return cat("on line ", _last_line); });
    ++_uncounted[reason];
  }

  std::unique_ptr<Grid> _grid;
  TableFormat _format;
  std::deque<GridRow> _sample;
  std::optional<GridRow> _header;  // If it was among the rows.
  GridRow _row;
  std::int64_t _last_line = 0;
  Tally _blank_rows;
  Tally _repeated_headers;
  std::map<std::string_view, std::int64_t> _uncounted;  // By reason.
};

}  // namespace

CellReader::~CellReader() = default;

std::unique_ptr<CellReader> read_grid(std::unique_ptr<Grid> grid, const std::string& name,
                                      std::vector<std::string> columns, const TableHints& hints) {
  return std::make_unique<GridReader>(std::move(grid), name, std::move(columns), hints);
}

}  // namespace zoo

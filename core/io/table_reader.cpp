#include "zoo/table_reader.h"

#include <algorithm>

#include "core/base/format.h"
#include "core/io/csv_syntax.h"
#include "core/io/json_objects.h"
#include "core/io/numbers.h"
#include "core/io/table_layout.h"
#include "core/io/typed_rows.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/text.h"

namespace zoo {
namespace {

constexpr std::size_t sample_lines = 1000;
constexpr std::size_t sample_bytes = std::size_t{256} << 10U;

bool is_blank_row(std::string_view text, char separator) {
  return std::ranges::all_of(text, [&](char c) { return c == separator || c == ' ' || c == '\t'; });
}

/// Whether the lines in a row's quoted cell are rows themselves, between two stray quotes: each would have
/// the table's width, and they are no prose.
bool holds_rows(const TableFormat& table, std::span<const std::string_view> row, std::size_t column) {
  const std::string_view cell = row[column];
  if (cell.find('\n') == std::string_view::npos || row.size() < 2) return false;
  const std::vector<std::string> lines = split(cell, '\n');
  int numbers = 0;
  int mismatches = 0;
  for (const std::string& line : lines) {
    const bool is_first = &line == &lines.front();
    const bool is_last = &line == &lines.back();
    if (line.empty() && !is_first && !is_last) continue;
    const std::vector<std::string> pieces = split(line, table.separator);
    const std::size_t start = is_first ? column : 0;
    if (start + pieces.size() != (is_last ? column + 1 : row.size())) return false;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      if (!table.number(row[start + i]).is_usable()) continue;
      const NumericCell piece = table.number(trim(pieces[i]));
      numbers += piece.is_usable() ? 1 : 0;
      mismatches += piece.kind == NumericCell::Kind::Text ? 1 : 0;
    }
  }
  if (table.separator == '\t') return true;
  const bool is_prose = cell.find(cat(table.separator, ' ')) != std::string_view::npos;
  return (mismatches == 0 && numbers >= (is_prose ? 3 : 2)) ||
         (!is_prose && std::ranges::count(cell, table.separator) >= 6);
}

void refuse_swallowed_rows(const TableFormat& table, const Record& record, std::int64_t last_line) {
  Cells cells;
  split_cells(record.text, table.separator, cells);
  for (std::size_t column = 0; column < cells.text.size(); ++column) {
    if (!holds_rows(table, cells.text, column)) continue;
    throw InputError(
        cat(table.name, ':', record.line, ": a quote opens here and closes only on line ", last_line,
            ", so that one cell would hold what look like rows of the table. Close it, or put the cell "
            "in quotes and write its own twice."));
  }
}

}  // namespace

void TableFormat::split(const Record& record, Cells& cells) const {
  split_cells(record.text, separator, cells);
  std::vector<std::string_view>& text = cells.text;
  // A cell right behind the last column may as well be that column's, pushed on by a stray separator.
  if (text.size() > columns.size() && text[columns.size()].empty()) {
    while (text.size() > columns.size() &&
           (text.back().empty() || text.size() <= columns.size() + spare_columns)) {
      text.pop_back();
    }
  }
  if (text.size() == columns.size()) return;
  throw InputError(
      cat(name, ':', record.line, ": the row has ", count_of(std::ssize(text), "cell"),
          " and the header has ", columns.size(), ": ", quote(record.text), ". ",
          text.size() > columns.size()
              ? "Name every column in the header, and put quotes around a cell that holds the separator."
              : "Complete the row or remove it."));
}

NumericCell TableFormat::number(std::string_view cell) const {
  return is_named_missing(cell) ? NumericCell{NumericCell::Kind::Missing} : parse_number(cell, decimal_mark);
}

bool TableFormat::is_named_missing(std::string_view cell) const {
  return std::ranges::any_of(missing, [&](const std::string& word) {
    const std::optional<double> value = parse_plain_number(word);
    if (!value) return cell == word;
    const NumericCell own = parse_number(cell, decimal_mark);
    return own.is_usable() && own.value == *value;
  });
}

std::string TableFormat::locate(const Record& record, std::size_t column) const {
  return cat(name, ':', record.line, ": column ", quote(columns[column]));
}

TableReader::TableReader(const InputFile& file, const TableHints& hints) : _rows(file.rows) {
  if (_rows) {
    _format = format_of_rows(*_rows, file.name, hints);
    return;
  }
  _lines = std::make_unique<LineReader>(file);
  std::size_t bytes = 0;
  while (_sampled_lines.size() < sample_lines && (bytes < sample_bytes || _sampled_lines.size() < 4)) {
    const std::optional<std::string_view> line = _lines->next();
    if (!line) break;
    bytes += line->size();
    _sampled_lines.push_back({std::string(*line), _lines->line_number()});
  }
  if (!_sampled_lines.empty() && starts_as_json(_sampled_lines[0].text)) {
    throw InputError(file.name + " is JSON. A table may be, but only as a file on disk.");
  }
  TableLayout layout = find_table_layout(file.name, _sampled_lines, hints);
  _format = std::move(layout.format);
  _header = std::move(layout.header);
  if (layout.title_rows > 0) _uncounted["above the header"] = layout.title_rows;
}

bool TableReader::next_line(Record& line) {
  if (!_sampled_lines.empty()) {
    line = std::move(_sampled_lines.front());
    _sampled_lines.pop_front();
    return true;
  }
  const std::optional<std::string_view> text = _lines->next();
  if (!text) return false;
  line.text = *text;
  line.line = _lines->line_number();
  return true;
}

bool TableReader::is_passed_over(const Record& line) {
  const auto place = [&] { return cat("on line ", line.line); };
  if (line.text == _header && _format.columns.size() > 1) {
    _repeated_headers.add(place);
    ++_uncounted["repeated header"];
    return true;
  }
  if (!is_blank_row(line.text, _format.separator)) return false;
  // An empty line is only spacing, unless it could be a whole row.
  if (_format.columns.size() == 1 || line.text.find(_format.separator) != std::string::npos) {
    _blank_rows.add(place);
    ++_uncounted["blank"];
  }
  return true;
}

void TableReader::complete_quoted_cell(Record& record) {
  Record more;
  for (bool open = ends_inside_quotes(record.text, _format.separator, false); open;) {
    // Without the last test, two stray quotes would swallow the rows between them.
    if (record.text.size() > LineReader::max_line_bytes || !next_line(more) ||
        has_text_after_quote(more.text, _format.separator)) {
      throw InputError(cat(_format.name, ':', record.line,
                           ": a quote opens here and does not close at the end of a cell ", "within ",
                           format_bytes(LineReader::max_line_bytes),
                           ". A quote inside a quoted cell is written twice."));
    }
    open = ends_inside_quotes(more.text, _format.separator, true);
    record.text += '\n' + more.text;
  }
  if (more.line > 0) refuse_swallowed_rows(_format, record, more.line);
}

void TableReader::count_passed_over(const Account& account) {
  for (const auto& [reason, rows] : _uncounted) account.leave_out(reason, static_cast<double>(rows));
  _uncounted.clear();
}

bool TableReader::next(Record& record) {
  if (_rows) {
    if (_next_row == _rows->size()) return false;
    record = record_of_row(*_rows, _next_row++, _format);
    return true;
  }
  while (_lines && next_line(record)) {
    if (is_passed_over(record)) continue;
    complete_quoted_cell(record);
    return true;
  }
  _lines.reset();  // Whoever keeps this for its counts need not keep the file open.
  _blank_rows.report(_format.name, "passed over for having only empty cells", "row");
  _repeated_headers.report(_format.name, "passed over for repeating the header", "row");
  return false;
}

}  // namespace zoo

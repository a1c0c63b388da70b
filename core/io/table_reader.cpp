#include "zoo/table_reader.h"

#include <algorithm>

#include "core/base/format.h"
#include "core/io/csv_syntax.h"
#include "core/io/numbers.h"
#include "core/io/table_layout.h"
#include "zoo/error.h"
#include "zoo/log.h"

namespace zoo {
namespace {

constexpr std::size_t sample_lines = 1000;
constexpr std::size_t sample_bytes = std::size_t{256} << 10U;

bool is_blank_row(std::string_view text, char separator) {
  return std::ranges::all_of(text, [&](char c) { return c == separator || c == ' ' || c == '\t'; });
}

}  // namespace

void TableFormat::split(const Record& record, std::vector<std::string_view>& cells,
                        std::string& scratch) const {
  split_cells(record.text, separator, cells, scratch);
  while (cells.size() > columns.size() && cells.back().empty()) cells.pop_back();
  if (cells.size() == columns.size()) return;
  throw InputError(cat(name, ':', record.line, ": the row has ", count_of(std::ssize(cells), "cell"),
                       " and the header has ", columns.size(), ": ", quote(record.text), ". ",
                       cells.size() > columns.size() ? "Put quotes around a cell that holds the separator."
                                                     : "Complete the row or remove it."));
}

NumericCell TableFormat::number(std::string_view cell) const {
  return parse_number(cell, decimal_mark);
}

std::string TableFormat::locate(const Record& record, std::size_t column) const {
  return cat(name, ':', record.line, ": column ", quote(columns[column]));
}

TableReader::TableReader(const InputFile& file, const TableHints& hints) : _lines(file) {
  std::size_t bytes = 0;
  while (_sampled_lines.size() < sample_lines && (bytes < sample_bytes || _sampled_lines.size() < 4)) {
    const std::optional<std::string_view> line = _lines.next();
    if (!line) break;
    bytes += line->size();
    _sampled_lines.push_back({std::string(*line), _lines.line_number()});
  }
  _format = find_table_format(file.name, _sampled_lines, hints);
}

bool TableReader::next_line(Record& line) {
  if (!_sampled_lines.empty()) {
    line = std::move(_sampled_lines.front());
    _sampled_lines.pop_front();
    return true;
  }
  const std::optional<std::string_view> text = _lines.next();
  if (!text) return false;
  line.text = *text;
  line.line = _lines.line_number();
  return true;
}

bool TableReader::next(Record& record) {
  while (true) {
    if (!next_line(record)) {
      _blank_rows.report(_format.name, "passed over for having only empty cells", "row");
      return false;
    }
    if (!is_blank_row(record.text, _format.separator)) break;
    if (record.text.find(_format.separator) != std::string::npos) {
      _blank_rows.add([&] { return cat("on line ", record.line); });
    }
  }

  Record more;
  for (bool open = ends_inside_quotes(record.text, _format.separator, false); open;) {
    if (record.text.size() > LineReader::max_line_bytes || !next_line(more)) {
      throw InputError(cat(_format.name, ':', record.line, ": a quote opens here and is not closed within ",
                           format_bytes(LineReader::max_line_bytes),
                           ". A quote inside a quoted cell is written twice."));
    }
    open = ends_inside_quotes(more.text, _format.separator, true);
    record.text += '\n' + more.text;
  }
  return true;
}

}  // namespace zoo

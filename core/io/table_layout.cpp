#include "core/io/table_layout.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/io/csv_syntax.h"
#include "core/io/numbers.h"
#include "zoo/error.h"
#include "zoo/log.h"

namespace zoo {
namespace {

constexpr std::size_t max_title_rows = 30;

struct SampledRow {
  std::size_t first_line = 0;  // Indices into the sample.
  std::size_t end_line = 0;
  std::string text;
  std::size_t width = 0;
  std::size_t filled = 0;
};

/// The sample as one separator would cut it.
struct Reading {
  char separator = ',';
  std::vector<SampledRow> rows;  // Without blank ones.
  std::size_t width = 1;         // The commonest.
  std::size_t header = 0;
  std::size_t agreeing = 0;  // Rows from the header on that have its width.
};

std::vector<SampledRow> sample_rows(const std::deque<Record>& lines, char separator) {
  std::vector<SampledRow> rows;
  std::vector<std::string_view> cells;
  std::string scratch;
  for (std::size_t next = 0; next < lines.size();) {
    SampledRow row{.first_line = next, .text = lines[next].text};
    bool open = ends_inside_quotes(lines[next++].text, separator, false);
    while (open && next < lines.size()) {
      row.text += '\n' + lines[next].text;
      open = ends_inside_quotes(lines[next++].text, separator, true);
    }
    split_cells(row.text, separator, cells, scratch);
    row.end_line = next;
    row.width = cells.size();
    row.filled = cells.size() - std::ranges::count(cells, std::string_view());
    if (row.filled > 0) rows.push_back(std::move(row));
  }
  return rows;
}

/// A title is a row of prose, or one that a spreadsheet padded with empty cells to the table's width.
bool is_title(const SampledRow& row, std::size_t width) {
  if (width == 1) return row.text.starts_with("# ");
  const bool padded = row.width >= width && 2 * row.filled <= width && (width > 2 || row.text.back() < '0');
  return 2 * row.width <= width || padded || (row.text.starts_with('#') && row.width != width);
}

Reading read_with(const std::deque<Record>& lines, char separator) {
  Reading reading{.separator = separator, .rows = sample_rows(lines, separator)};
  const std::vector<SampledRow>& rows = reading.rows;
  if (rows.empty()) return reading;

  std::map<std::size_t, std::size_t> widths;
  for (const SampledRow& row : rows) ++widths[row.width];
  for (const auto& [width, count] : widths) {
    if (count >= widths[reading.width]) reading.width = width;
  }
  // Above the header, a row may also be prose that happens to hold the separator.
  const auto has_names = [&](const SampledRow& row) {
    std::vector<std::string_view> cells;
    std::string scratch;
    split_cells(row.text, separator, cells, scratch);
    return row.width == reading.width && std::ranges::none_of(cells, [](std::string_view cell) {
             return parse_number(cell, '.').kind == NumericCell::Kind::Number;
           });
  };
  for (std::size_t i = 0; i < std::min(rows.size(), max_title_rows); ++i) {
    const bool is_prose = rows[i].width != reading.width && i + 1 < rows.size() && has_names(rows[i + 1]) &&
                          rows[i].end_line < rows[i + 1].first_line;
    if (is_prose || is_title(rows[i], reading.width)) continue;
    reading.header = i;
    break;
  }
  const std::size_t header_width = rows[reading.header].width;
  reading.agreeing = std::count_if(rows.begin() + static_cast<std::ptrdiff_t>(reading.header), rows.end(),
                                   [&](const SampledRow& row) { return row.width == header_width; });
  return reading;
}

/// The separator that gives most rows the header's width. Decimal commas never do that for the comma, since
/// the header has none; and in a table of one column they would make the header look like a title.
Reading best_reading(const std::deque<Record>& lines) {
  std::optional<Reading> best;
  const auto merit = [](const Reading& reading) { return std::pair(reading.agreeing, reading.width); };
  for (const char separator : {'\t', ';', '|', ','}) {
    Reading reading = read_with(lines, separator);
    if (reading.rows.empty() || reading.rows[reading.header].width == 1) continue;
    const SampledRow& header = reading.rows[reading.header];
    if (reading.header > 0 && decimal_mark_shown_by(header.text) == ',') continue;
    if (!best || merit(reading) > merit(*best)) best = std::move(reading);
  }
  return best ? *std::move(best) : read_with(lines, '\0');
}

std::optional<char> find_decimal_mark(const Reading& reading) {
  std::vector<std::string_view> cells;
  std::string scratch;
  std::map<char, std::size_t> votes;
  for (std::size_t i = reading.header + 1; i < reading.rows.size(); ++i) {
    split_cells(reading.rows[i].text, reading.separator, cells, scratch);
    for (const std::string_view cell : cells) {
      if (const auto mark = decimal_mark_shown_by(cell)) ++votes[*mark];
    }
  }
  if (votes.empty()) return std::nullopt;
  return votes[','] > votes['.'] ? ',' : '.';
}

std::vector<std::string> column_names(const std::string& place, const Reading& reading) {
  std::vector<std::string_view> cells;
  std::string scratch;
  split_cells(reading.rows[reading.header].text, reading.separator, cells, scratch);
  while (cells.back().empty()) cells.pop_back();  // A separator at the end of each line.
  if (cells.size() > TableFormat::max_columns) {
    throw InputError(cat(place, ": ", count_of(std::ssize(cells), "column"), " are more than the limit of ",
                         with_commas(TableFormat::max_columns), '.'));
  }
  std::set<std::string_view> seen;
  for (const std::string_view cell : cells) {
    if (cell.empty() || seen.insert(cell).second) continue;
    throw InputError(cat(place, ": the header has two columns named ", quote(cell),
                         ". Rename one, or add a header line if the file has none."));
  }
  return {cells.begin(), cells.end()};
}

}  // namespace

TableFormat find_table_format(const std::string& name, std::deque<Record>& lines, const TableHints& hints) {
  std::optional<char> separator = hints.separator;
  if (!lines.empty() && lines[0].text.starts_with("sep=") && lines[0].text.size() == 5) {  // Excel's hint.
    separator = separator.value_or(lines[0].text.back());
    lines.pop_front();
  }

  const Reading reading = separator ? read_with(lines, *separator) : best_reading(lines);
  if (reading.rows.empty()) throw InputError(cat(name, " is empty: a table needs a header line and rows."));

  const SampledRow& header = reading.rows[reading.header];
  const std::int64_t header_line = lines[header.first_line].line;
  if (reading.header > 0) {
    warn(name, ": the header is on line ", header_line, "; passed over the text above it, from ",
         quote(reading.rows[0].text));
  }
  lines.erase(lines.begin(), lines.begin() + static_cast<std::ptrdiff_t>(header.end_line));
  return {.name = name,
          .columns = column_names(cat(name, ':', header_line), reading),
          .separator = reading.separator,
          .decimal_mark = hints.decimal_mark ? hints.decimal_mark : find_decimal_mark(reading)};
}

}  // namespace zoo

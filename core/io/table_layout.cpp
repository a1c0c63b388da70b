#include "core/io/table_layout.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/io/csv_syntax.h"
#include "core/io/numbers.h"
#include "zoo/column_names.h"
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
  bool has_known_column = false;
  std::size_t agreeing = 0;  // Rows from the header on that have its width.

  template <typename Predicate>
  bool any_cell(const SampledRow& row, const Predicate& holds) const {
    Cells cells;
    split_cells(row.text, separator, cells);
    return std::ranges::any_of(cells.text, holds);
  }
};

std::vector<SampledRow> sample_rows(const std::deque<Record>& lines, char separator) {
  std::vector<SampledRow> rows;
  Cells cells;
  for (std::size_t next = 0; next < lines.size();) {
    SampledRow row{.first_line = next, .text = lines[next].text};
    bool open = ends_inside_quotes(lines[next++].text, separator, false);
    while (open && next < lines.size()) {
      row.text += '\n' + lines[next].text;
      open = ends_inside_quotes(lines[next++].text, separator, true);
    }
    split_cells(row.text, separator, cells);
    row.end_line = next;
    row.width = cells.text.size();
    row.filled = row.width - std::ranges::count(cells.text, std::string_view());
    if (row.filled > 0) rows.push_back(std::move(row));
  }
  return rows;
}

/// A title is a row of prose, or one that a spreadsheet padded with empty cells to the table's width.
bool is_title(const SampledRow& row, std::size_t width) {
  if (width == 1) return row.text.starts_with("# ");
  const bool is_padded = row.width >= width && 2 * row.filled <= width && width > 2;
  return 2 * row.width <= width || is_padded || (row.text.starts_with('#') && row.width != width);
}

void find_header(Reading& reading, const std::string& known_column) {
  const auto top = std::span(reading.rows).first(std::min(reading.rows.size(), max_title_rows));
  const std::string known = fold(known_column);
  // Cut at the wrong separator, a cell is a whole line, which would be slow to fold.
  const auto is_known = [&](std::string_view cell) {
    return cell.size() <= (4 * known_column.size()) + 16 && fold(cell) == known;
  };
  const auto has_known = [&](const SampledRow& row) {
    return !known.empty() && reading.any_cell(row, is_known);
  };
  // A title may mention the column too, so rows that do not look like one come first.
  auto header = std::ranges::find_if(
      top, [&](const auto& row) { return !is_title(row, reading.width) && has_known(row); });
  if (header == top.end()) header = std::ranges::find_if(top, has_known);
  reading.has_known_column = header != top.end();
  if (header == top.end()) {
    header = std::ranges::find_if(top, [&](const auto& row) { return !is_title(row, reading.width); });
  }
  reading.header = header == top.end() ? 0 : header - top.begin();
}

Reading read_with(const std::deque<Record>& lines, char separator, const TableHints& hints) {
  Reading reading{.separator = separator, .rows = sample_rows(lines, separator)};
  if (reading.rows.empty()) return reading;

  std::map<std::size_t, std::size_t> widths;
  for (const SampledRow& row : reading.rows) ++widths[row.width];
  for (const auto& [width, count] : widths) {
    if (count >= widths[reading.width]) reading.width = width;
  }
  find_header(reading, hints.known_column);
  const auto table = std::span(reading.rows).subspan(reading.header);
  reading.agreeing = std::ranges::count(table, table[0].width, &SampledRow::width);
  return reading;
}

/// The separator that gives most rows the header's width. Decimal commas never do that for the comma, since
/// the header has none; and in a table of one column they would make the header look like a title.
Reading best_reading(const std::deque<Record>& lines, const TableHints& hints) {
  Reading best = read_with(lines, '\0', hints);
  const auto merit = [](const Reading& reading) {
    return std::tuple(reading.has_known_column, reading.separator != '\0', reading.agreeing, reading.width);
  };
  for (const char separator : {'\t', ';', '|', ','}) {
    Reading reading = read_with(lines, separator, hints);
    if (reading.rows.empty() || reading.rows[reading.header].width == 1) continue;
    if (reading.header > 0 && decimal_mark_shown_by(reading.rows[reading.header].text) == ',') continue;
    if (merit(reading) > merit(best)) best = std::move(reading);
  }
  return best;
}

DecimalMark decimal_mark_of(std::span<const SampledRow> rows, char separator) {
  std::map<char, std::size_t> votes;
  std::set<std::size_t> with_comma;
  std::set<std::size_t> with_doubtful_point;
  Cells cells;
  for (const SampledRow& row : rows) {
    split_cells(row.text, separator, cells);
    for (std::size_t column = 0; column < cells.text.size(); ++column) {
      const std::string_view cell = cells.text[column];
      if (const auto mark = decimal_mark_shown_by(cell)) {
        ++votes[*mark];
        if (mark == ',') with_comma.insert(column);
      } else if (cell.find('.') != std::string_view::npos && parse_plain_number(cell)) {
        with_doubtful_point.insert(column);
      }
    }
  }
  // Semicolons are how spreadsheets save where the comma is the decimal mark.
  const bool expects_comma = separator == ';';
  if (votes.empty()) return expects_comma ? DecimalMark::Unknown : DecimalMark::LikelyPoint;
  if (votes['.'] >= votes[',']) return DecimalMark::Point;
  // Elsewhere a column of lists, such as "3,4", must not turn another column's 1.234 into thousands.
  return expects_comma || std::ranges::includes(with_comma, with_doubtful_point) ? DecimalMark::Comma
                                                                                 : DecimalMark::Unknown;
}

std::vector<std::string> column_names(const std::string& place, const Reading& reading) {
  Cells cells;
  split_cells(reading.rows[reading.header].text, reading.separator, cells);
  std::vector<std::string_view>& names = cells.text;
  while (names.back().empty()) names.pop_back();
  if (names.size() > TableFormat::max_columns) {
    throw InputError(cat(place, ": ", count_of(std::ssize(names), "column"), " are more than the limit of ",
                         with_commas(TableFormat::max_columns), '.'));
  }
  const auto is_number = [](std::string_view name) { return name.empty() || parse_plain_number(name); };
  // Once told apart, these would no longer look like numbers.
  if (std::ranges::all_of(names, is_number)) {
    std::set<std::string_view> seen;
    for (const std::string_view name : names) {
      if (name.empty() || seen.insert(name).second) continue;
      throw InputError(cat(place, ": the header is all numbers, with ", quote(name),
                           " twice. Add a header line if the file has none."));
    }
  }
  return {names.begin(), names.end()};
}

}  // namespace

DecimalMark find_decimal_mark(const std::deque<Record>& rows, char separator) {
  std::vector<SampledRow> sample;
  sample.reserve(rows.size());
  for (const Record& row : rows) sample.push_back({.text = row.text});
  return decimal_mark_of(sample, separator);
}

TableLayout find_table_layout(const std::string& name, std::deque<Record>& lines, const TableHints& hints) {
  std::optional<char> separator = hints.separator;
  if (separator != typed_separator && !lines.empty() && lines[0].text.starts_with("sep=") &&
      lines[0].text.size() == 5) {  // Excel's hint.
    separator = separator.value_or(lines[0].text.back());
    lines.pop_front();
  }

  const Reading reading = separator ? read_with(lines, *separator, hints) : best_reading(lines, hints);
  if (reading.rows.empty()) throw InputError(cat(name, " is empty: a table needs a header line and rows."));

  const SampledRow& header = reading.rows[reading.header];
  const std::int64_t header_line = lines[header.first_line].line;
  if (reading.header > 0) {
    std::string title = reading.rows[0].text;
    std::ranges::replace(title, typed_separator, ' ');
    warn(name, ": the header is on line ", header_line, "; passed over the text above it, from ",
         quote(trim(title)));
  }
  lines.erase(lines.begin(), lines.begin() + static_cast<std::ptrdiff_t>(header.end_line));
  TableFormat format{
      .name = name,
      .columns = column_names(cat(name, ':', header_line), reading),
      .separator = reading.separator,
      .decimal_mark =
          hints.decimal_mark
              ? *hints.decimal_mark
              : decimal_mark_of(std::span(reading.rows).subspan(reading.header + 1), reading.separator)};
  tell_apart(format.columns, name);
  format.spare_columns = header.width - format.columns.size();
  return {std::move(format), header.text, static_cast<std::int64_t>(reading.header)};
}

}  // namespace zoo

#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "zoo/account.h"
#include "zoo/line_reader.h"
#include "zoo/log.h"

namespace zoo {

/// One row of a table, not yet cut into cells. A quoted cell may make it span lines.
struct Record {
  std::string text;
  std::int64_t line = 0;
};

/// A record's trimmed, unquoted cells. Reuse one for many records.
struct Cells {
  std::vector<std::string_view> text;
  std::string storage;  ///< What `text` points into.
};

/// How 1,234 and 1.234 are read. Every other spelling of a number speaks for itself.
enum class DecimalMark : std::uint8_t {
  Point,
  Comma,
  LikelyPoint,  ///< Nothing in the file shows which: 1.234 is a fraction, and 1,234 is ambiguous.
  Unknown,      ///< Both are ambiguous.
};

/// What a cell holds when it is read as a number.
struct NumericCell {
  enum class Kind : std::uint8_t {
    Number,
    Missing,    ///< Empty, NA, NaN, null, ? and the like.
    Ambiguous,  ///< See DecimalMark.
    Text,
  };

  Kind kind = Kind::Text;
  double value = 0;

  /// A number, and not so large that sums of squares overflow.
  bool is_usable() const { return kind == Kind::Number && value > -1e100 && value < 1e100; }
};

/// How a table is written. Its methods may be called from several threads.
struct TableFormat {
  static constexpr std::size_t max_columns = 100'000;

  std::string name;  ///< The file's, for messages.
  std::vector<std::string> columns;
  /// Unnamed ones at the end of the header. Notes may stand in them, if an empty cell sets them apart.
  std::size_t spare_columns = 0;
  char separator = ',';  ///< For InputFile::rows, a byte that no text has; no cell is then in quotes.
  DecimalMark decimal_mark = DecimalMark::LikelyPoint;
  std::vector<std::string> missing;  ///< What stands for no value, beside NA and the like.

  /// Cuts a record into one cell per column.
  void split(const Record& record, Cells& cells) const;

  NumericCell number(std::string_view cell) const;
  /// Whether it is one of `missing`, as text or as a number.
  bool is_named_missing(std::string_view cell) const;

  /// The fast way through a row: the `wanted` cells that are plain decimals, to ten digits or better, and
  /// NaN for each other one, which is left to `number`.
  void plain_numbers(const Cells& cells, std::span<const std::size_t> wanted, std::span<double> values) const;

  /// "FILE:LINE: column 'NAME'"
  std::string locate(const Record& record, std::size_t column) const;
};

/// What is known of a table beforehand; the rest is found from its first lines.
struct TableHints {
  std::optional<char> separator;
  std::optional<DecimalMark> decimal_mark;
  std::string known_column;  ///< Tells the header from whatever stands above it.
};

/// Streams a CSV or TSV file with a header. It finds the separator and the decimal mark, and passes over
/// blank rows, a title above the header and repeats of the header. It also reads InputFile::rows, all of
/// which are rows.
class TableReader {
 public:
  explicit TableReader(const InputFile& file, const TableHints& hints = {});

  const TableFormat& format() const { return _format; }

  /// Fills `record` with the next row; false at the end.
  bool next(Record& record);

  /// Leaves out of `account` the rows that were passed over since the last call. An empty line is no row.
  void count_passed_over(const Account& account);

 private:
  bool next_line(Record& line);
  bool is_passed_over(const Record& line);
  void complete_quoted_cell(Record& record);

  std::unique_ptr<LineReader> _lines;
  std::shared_ptr<const records::Batch> _rows;  // In place of lines.
  std::size_t _next_row = 0;
  std::deque<Record> _sampled_lines;
  TableFormat _format;
  std::string _header;
  Tally _blank_rows;
  Tally _repeated_headers;
  std::map<std::string_view, std::int64_t> _uncounted;  // By reason.
};

/// The text as one cell of a line, in quotes if it needs them.
std::string csv_cell(std::string_view text, char separator = ',');

/// The same for a file that people open: text that a spreadsheet would run, such as =A1, gets a ' before it.
std::string spreadsheet_cell(std::string_view text, char separator = ',');
/// A cell's text without that mark.
std::string_view from_spreadsheet(std::string_view cell);

}  // namespace zoo

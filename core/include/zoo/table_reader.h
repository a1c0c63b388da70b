#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "zoo/line_reader.h"
#include "zoo/log.h"

namespace zoo {

/// One row of a table, not yet cut into cells. A quoted cell may make it span lines.
struct Record {
  std::string text;
  std::int64_t line = 0;
};

/// What a cell holds when it is read as a number.
struct NumericCell {
  enum class Kind : std::uint8_t {
    Number,
    Missing,    ///< Empty, NA, NaN, null, ? and the like.
    Ambiguous,  ///< "1,234" in a file that does not show which mark is its decimal one.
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
  char separator = ',';
  std::optional<char> decimal_mark;

  /// Cuts a record into one trimmed cell per column. The cells point into `record` and `scratch`.
  void split(const Record& record, std::vector<std::string_view>& cells, std::string& scratch) const;

  NumericCell number(std::string_view cell) const;

  /// "FILE:LINE: column 'NAME'"
  std::string locate(const Record& record, std::size_t column) const;
};

/// What the user said about a table; the rest is found from its first lines.
struct TableHints {
  std::optional<char> separator;
  std::optional<char> decimal_mark;
};

/// Streams a CSV or TSV file with a header. It finds the separator and the decimal mark, and passes over
/// blank rows and a title above the header.
class TableReader {
 public:
  explicit TableReader(const InputFile& file, const TableHints& hints = {});

  const TableFormat& format() const { return _format; }

  /// Fills `record` with the next row; false at the end.
  bool next(Record& record);

 private:
  bool next_line(Record& line);

  LineReader _lines;
  std::deque<Record> _sampled_lines;
  TableFormat _format;
  Tally _blank_rows;
};

/// The text as one cell of a line, in quotes if it needs them.
std::string csv_cell(std::string_view text, char separator = ',');

}  // namespace zoo

#pragma once

#include <array>
#include <optional>
#include <set>

#include "plugins/tabular/table/packing.h"

namespace zoo::tabular {

/// Finds the rows that only sum up others: totals, subtotals and means. It goes by their arithmetic, so that
/// the language does not matter, and asks less of that where a row is named like one.
class TotalFinder {
 public:
  /// It refers to `format`.
  explicit TotalFinder(const RowFormat& format) : _format(format) {}

  /// Takes the table's rows, in order.
  void add(std::vector<Record> block);
  /// Their lines.
  std::set<std::int64_t> finish();

 private:
  /// Of one column's numbers in some rows.
  struct Sums {
    double count = 0;
    double sum = 0;
    double squares = 0;  // About the column's origin.
    double largest = 0;  // In size.
  };
  using Run = std::vector<Sums>;  // By watched column.

  /// In how many columns a row agrees with a run.
  struct Agreement {
    int sums = 0;
    int exact_sums = 0;
    int towering_sums = 0;  // Far beyond any one of the numbers.
    int means = 0;
    int misses = 0;
    int towering = 0;
    double rows = 0;
  };

  /// What a row says in its first columns.
  struct Caption {
    std::string name;  // Its first text.
    bool has_gap = false;
    bool has_sum_word = false;
    bool has_mean_word = false;
  };

  /// A row that may be the subtotal of those below it, as in a pivot table.
  struct Heading {
    Record record;
    std::vector<double> values;
    Run below;
    std::size_t rows = 0;
  };

  void choose_columns();
  void take(std::span<const Record> rows, bool ends_table);
  void take_top();
  void read(const Record& record);
  void add_to(Run& run) const;
  static Run joined(Run first, const Run& second);
  Agreement compare(const Run& run) const;
  Caption caption_of(const Record& record) const;
  bool is_far_from(const Run& run) const;
  bool sums_up(const Record& record, const Run& run) const;
  bool sums_up_at_edge(const Record& record, const Run& run, std::span<const Record> neighbours) const;
  bool closes_a_run(const Record& record);
  void follow_heading(const Record& record);

  const RowFormat& _format;
  std::vector<std::size_t> _watched;
  std::vector<Record> _top;
  std::vector<Record> _held;  // Only the next block shows that these are not the last rows.
  std::size_t _rows = 0;
  Cells _cells;
  std::vector<double> _values;  // Of the row that was read last, by watched column.
  /// The rows since the last subtotal, those before them since the last total of subtotals, and the rest.
  std::array<Run, 3> _levels;
  Run _below_top;
  std::optional<Heading> _heading;
  std::size_t _headings = 0;  // That proved to be so.
  std::set<std::int64_t> _lines;
};

}  // namespace zoo::tabular

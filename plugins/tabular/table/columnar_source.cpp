#include <algorithm>
#include <cmath>
#include <mutex>
#include <optional>

#include "plugins/tabular/table/source.h"
#include "zoo/column_names.h"
#include "zoo/column_reader.h"
#include "zoo/error.h"
#include "zoo/memory.h"
#include "zoo/parallel.h"
#include "zoo/spool.h"

namespace zoo::tabular {
namespace {

constexpr std::size_t tile_cells = std::size_t{5} << 18U;
constexpr std::size_t tiles_per_read = 16;
constexpr std::size_t max_column_readers = 4;

/// A page of each of a thousand columns would take gigabytes. So a row group's numbers are read a column at a
/// time into a spool, and come back from it in tiles of rows.
class ColumnarSource : public TableSource {
 public:
  ColumnarSource(const InputFile& file, TableKind kind, const TableOptions& options)
      : _file(file), _is_parquet(kind == TableKind::Parquet) {
    _readers.push_back(_is_parquet ? open_parquet(file) : open_arrow(file));
    format.name = file.name;

    for (const ColumnReader::Column& column : _readers[0]->columns) format.columns.push_back(column.name);
    if (format.columns.empty() || format.columns.size() > TableFormat::max_columns) {
      throw InputError(cat(file.name, " has ", count_of(std::ssize(format.columns), "column"),
                           "; a table has from 1 to ", with_commas(TableFormat::max_columns), '.'));
    }
    tell_apart(format.columns, file.name);
    if (options.hints.separator) {
      throw InputError(cat("data.separator has no effect on ", file.name, ", which is ",
                           _is_parquet ? "Parquet." : "Arrow."));
    }
    format.decimal_mark = options.hints.decimal_mark.value_or(DecimalMark::Point);
    is_as_written = options.apply(format);
    for (std::size_t column = 0; column < format.columns.size(); ++column) {
      const ColumnReader::Column& about = _readers[0]->columns[column];
      const bool is_number = is_as_written[column] == 0 && about.is_number;
      const double origin = is_number && about.outgrows_float
                                ? origin_of(_readers[0]->first_numbers(column, origin_sample_rows))
                                : 0;
      format.origins.push_back(origin);
      // The few columns that have an origin and also values near zero go by their text.
      if (is_number && (origin == 0 || suits_origin(std::clamp(0.0, about.least, about.greatest), origin))) {
        _numeric.push_back(column);
      }
    }
    for (const std::string& word : format.missing) {
      const NumericCell cell = TableFormat{.decimal_mark = DecimalMark::Point}.number(word);
      if (cell.is_usable()) _missing.push_back(cell.value);
    }
    _tile_rows = std::clamp<std::size_t>(tile_cells / format.columns.size(), 16, 4096);
  }

  bool next(Record& record) override {
    while (_row == _group_rows) {
      _text_readers.assign(format.columns.size(), {});  // They hold on to the last group.
      const std::optional<std::size_t> rows = _readers[0]->rows_in(_next_group);
      if (!rows) return false;
      start_group(_next_group++, *rows);
    }
    if (_row % _tile_rows == 0) load_tile(_row / _tile_rows);

    _floats.assign(format.columns.size(), NAN);
    for (std::size_t i = 0; i < _numeric.size(); ++i) {
      _floats[_numeric[i]] = _tile[(i * tile_stride()) + (_row % _tile_rows)];
    }
    _texts.clear();
    for (std::size_t column = 0; column < _floats.size(); ++column) {
      if (std::isfinite(_floats[column])) continue;
      const std::string_view odd_number = std::isinf(_floats[column]) ? "inf" : "";
      _texts.push_back(_text_readers[column] ? _text_readers[column]() : odd_number);
      _floats[column] = NAN;
    }
    ++_row;
    ++_line;
    record = {pack_row(_line, _floats, _texts), _line};
    return true;
  }

  bool declares_text(std::size_t column) const override { return _readers[0]->columns[column].is_text; }

 private:
  /// The padding keeps a row's cells from all falling into the same cache sets.
  std::size_t tile_stride() const { return _tile_rows + 16; }

  void start_group(std::size_t group, std::size_t rows) {
    _row = 0;
    _group_rows = rows;
    _spool = {};
    _pieces.assign(_numeric.size(), {});
    // Arrow's numbers need no decoding, and its groups are read only once.
    const std::size_t parts = _is_parquet ? std::min(part_count(_numeric.size(), 8), max_column_readers) : 1;
    while (_readers.size() < parts) _readers.push_back(open_parquet(_file));
    std::mutex appending;
    parallel_parts(_numeric.size(), parts, [&](std::size_t part, std::size_t begin, std::size_t end) {
      std::vector<float> floats;
      for (std::size_t i = begin; i < end; ++i) {
        const double origin = format.origins[_numeric[i]];
        _readers[part]->read_numbers(
            group, _numeric[i], tiles_per_read * _tile_rows, [&](std::span<const double> values) {
              floats.resize(values.size());
              std::ranges::transform(values, floats.begin(),
                                     [&](double value) { return static_cast<float>(value - origin); });
              for (const double missing : _missing) {
                for (std::size_t row = 0; row < values.size(); ++row) {
                  floats[row] = values[row] == missing ? NAN : floats[row];
                }
              }
              const std::scoped_lock lock(appending);
              _pieces[i].push_back(_spool.bytes() / sizeof(float));
              _spool.append(std::span(floats));
            });
      }
    });
    for (std::size_t column = 0; column < format.columns.size(); ++column) {
      if (!std::ranges::binary_search(_numeric, column)) {
        _text_readers[column] = _readers[0]->read_texts(group, column);
      }
    }
  }

  void load_tile(std::size_t tile) {
    require_memory(0);
    _tile.resize(_numeric.size() * tile_stride());
    const std::size_t rows = std::min(_tile_rows, _group_rows - _row);
    parallel_parts(_numeric.size(), part_count(_numeric.size(), 64),
                   [&](std::size_t, std::size_t begin, std::size_t end) {
                     for (std::size_t i = begin; i < end; ++i) {
                       _spool.read(_pieces[i][tile / tiles_per_read] + (tile % tiles_per_read * _tile_rows),
                                   std::span(_tile).subspan(i * tile_stride(), rows));
                     }
                   });
  }

  InputFile _file;
  bool _is_parquet;
  std::vector<std::unique_ptr<ColumnReader>> _readers;  // One for each thread.
  std::vector<std::size_t> _numeric;
  std::vector<double> _missing;
  std::size_t _tile_rows;
  std::size_t _next_group = 0;
  std::size_t _group_rows = 0;
  std::size_t _row = 0;  // Within the group.
  std::int64_t _line = 0;

  Spool _spool;
  std::vector<std::vector<std::uint64_t>>
      _pieces;               // Where each read of each numeric column lies in the spool.
  std::vector<float> _tile;  // [numeric columns, rows]
  std::vector<std::function<std::string_view()>> _text_readers;
  std::vector<float> _floats;
  std::vector<std::string_view> _texts;
};

}  // namespace

std::unique_ptr<TableSource> open_columnar(const InputFile& file, TableKind kind,
                                           const TableOptions& options) {
  return std::make_unique<ColumnarSource>(file, kind, options);
}

}  // namespace zoo::tabular

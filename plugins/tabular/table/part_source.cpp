#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "plugins/tabular/table/source.h"
#include "zoo/error.h"
#include "zoo/records.h"
#include "zoo/text.h"

namespace zoo::tabular {
namespace {

using records::Type;

constexpr std::size_t rows_per_tile = 64;

double number_at(const records::Column& column, std::size_t row) {
  if (column.is_null(row)) return NAN;
  return column.field->type == Type::Real ? column.reals[row] : static_cast<double>(column.integers[row]);
}

std::string spell_real(double number, int digits) {
  if (std::isnan(number)) return "";
  if (std::abs(number) < 1e15 && number == std::floor(number)) {
    return std::to_string(static_cast<std::int64_t>(number));
  }
  std::array<char, 32> text{};
  const std::to_chars_result end = digits == records::Field::as_float
                                       ? std::to_chars(text.begin(), text.end(), static_cast<float>(number))
                                       : std::to_chars(text.begin(), text.end(), number);
  return {text.data(), end.ptr};
}

/// Reads rows in memory as Parquet's are read: numbers are never spelt, and nothing is guessed of the text,
/// since another part might show otherwise.
class PartSource : public TableSource {
 public:
  PartSource(const InputFile& file, const TableOptions& options, std::int64_t first_row)
      : _rows(file.rows), _columns(_rows->rows().children), _first_row(first_row), _spelt(_columns.size()) {
    TableHints hints = options.hints;
    hints.decimal_mark = hints.decimal_mark.value_or(DecimalMark::Point);
    format = {TableReader(file, hints).format()};
    is_as_written = options.apply(format);
    format.origins.resize(_columns.size());
    for (std::size_t index = 0; index < _columns.size(); ++index) {
      const records::Field& field = *_columns[index].field;
      if (is_as_written[index] != 0 || (field.type != Type::Real && field.type != Type::Integer)) continue;
      _numeric.push_back(index);
      if (field.digits == records::Field::as_float) continue;
      std::vector<double> sample(std::min(_rows->size(), origin_sample_rows));
      for (std::size_t row = 0; row < sample.size(); ++row) sample[row] = number_at(_columns[index], row);
      format.origins[index] = origin_of(std::move(sample));
    }
    for (const std::string& word : format.missing) {
      const NumericCell cell = TableFormat{.decimal_mark = DecimalMark::Point}.number(word);
      if (cell.is_usable()) _missing.push_back(cell.value);
    }
  }

  bool next(Record& record) override {
    if (_row == _rows->size()) return false;
    if (_row % rows_per_tile == 0) load_tile();
    const std::span floats =
        std::span(_tile).subspan(_row % rows_per_tile * _columns.size(), _columns.size());
    record.line = _first_row + static_cast<std::int64_t>(_row);
    _texts.clear();
    for (std::size_t index = 0; index < floats.size(); ++index) {
      if (std::isnan(floats[index])) _texts.push_back(text_of(record, index));
    }
    record.text = pack_row(record.line, floats, _texts);
    ++_row;
    return true;
  }

 private:
  /// NaN stands for a cell that goes by its text.
  void load_tile() {
    const std::size_t count = std::min(rows_per_tile, _rows->size() - _row);
    _tile.assign(count * _columns.size(), NAN);
    for (const std::size_t index : _numeric) {
      const double origin = format.origins[index];
      for (std::size_t row = 0; row < count; ++row) {
        const double value = number_at(_columns[index], _row + row);
        if (!suits_origin(value, origin) || std::ranges::count(_missing, value) > 0) continue;
        _tile[(row * _columns.size()) + index] = static_cast<float>(value - origin);
      }
    }
  }

  std::string_view text_of(const Record& record, std::size_t index) {
    const records::Column& column = _columns[index];
    const records::Field& field = *column.field;
    if (column.is_null(_row)) return "";
    if (field.type == Type::Text) return trim(column.text(_row));
    if (field.type == Type::Boolean) return column.integers[_row] != 0 ? "true" : "false";
    if (field.type == Type::Integer) return _spelt[index] = std::to_string(column.integers[_row]);
    if (field.type == Type::Real) return _spelt[index] = spell_real(column.reals[_row], field.digits);
    throw InputError(format.locate(record, index) + ": holds bytes. Cast it to text, or leave it out.");
  }

  std::shared_ptr<const records::Batch> _rows;
  const std::vector<records::Column>& _columns;
  std::int64_t _first_row;
  std::size_t _row = 0;
  std::vector<std::size_t> _numeric;
  std::vector<double> _missing;
  std::vector<float> _tile;  // [rows, columns]
  std::vector<std::string> _spelt;
  std::vector<std::string_view> _texts;
};

}  // namespace

std::unique_ptr<TableSource> open_part(const InputFile& file, const TableOptions& options,
                                       std::int64_t first_row) {
  return std::make_unique<PartSource>(file, options, first_row);
}

}  // namespace zoo::tabular

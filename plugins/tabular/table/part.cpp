#include "plugins/tabular/table/part.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::tabular {
namespace {

using records::Type;

constexpr std::size_t rows_per_tile = 128;
constexpr std::size_t doubles_per_cache_line = 8;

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

}  // namespace

TablePart::TablePart(const InputFile& file, const TableOptions& options, std::int64_t first_line)
    : _rows(file.rows), _first_line(first_line) {
  options.refuse_idle_sheet(file);
  TableHints hints = options.hints;
  hints.decimal_mark = hints.decimal_mark.value_or(DecimalMark::Point);
  _format = {TableReader(file, hints).format()};
  const std::vector<char> is_as_written = options.apply(_format);
  const std::vector<records::Column>& columns = _rows->rows().children;
  _format.origins.resize(columns.size());
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const records::Field& field = *columns[index].field;
    if (is_as_written[index] != 0 || (field.type != Type::Real && field.type != Type::Integer)) continue;
    _numeric.push_back(index);
  }
  for (const std::string& word : _format.missing) {
    const NumericCell cell = TableFormat{.decimal_mark = DecimalMark::Point}.number(word);
    if (cell.is_usable()) _missing.push_back(cell.value);
  }
}

void TablePart::expect(std::size_t column, double centre, double spread) {
  const bool is_float = _rows->schema()[column].digits == records::Field::as_float;
  if (!is_float && is_far_from_zero(centre, spread)) _format.origins[column] = centre;
}

void TablePart::read(std::size_t first, std::size_t count,
                     const std::function<void(const Record&)>& visit) const {
  const std::size_t width = _format.origins.size();
  std::vector<float> tile;  // [rows, columns]
  std::vector<std::string> storage(width);
  std::vector<std::string_view> texts;
  Record record;
  for (std::size_t done = 0; done < count; ++done) {
    const std::size_t row = first + done;
    if (done % rows_per_tile == 0) load_tile(row, std::min(rows_per_tile, count - done), tile);
    const std::span floats = std::span(tile).subspan(done % rows_per_tile * width, width);
    texts.clear();
    if (has_nan(floats)) {
      for (std::size_t index = 0; index < width; ++index) {
        if (std::isnan(floats[index])) texts.push_back(text_of(row, index, storage[index]));
      }
    }
    record.line = line_of(row);
    record.text = pack_row(record.line, floats, texts, std::move(record.text));
    visit(record);
  }
}

/// NaN stands for a cell that goes by its text.
void TablePart::load_tile(std::size_t first, std::size_t count, std::vector<float>& tile) const {
  const std::size_t width = _format.origins.size();
  tile.resize(count * width);
  if (_numeric.size() < width) std::ranges::fill(tile, NAN);
  std::array<double, rows_per_tile> converted{};
  std::array<float, rows_per_tile> floats{};
  for (const std::size_t index : _numeric) {
    const records::Column& column = _rows->rows().children[index];
    const bool is_plain = column.field->type == Type::Real && column.nulls.size() <= first;
    for (std::size_t row = 0; !is_plain && row < count; ++row) {
      converted[row] = number_at(column, first + row);
    }
    const double* const values = is_plain ? &column.reals[first] : converted.data();
    // The processor does not foresee so many streams, and would wait for memory at each.
    const std::size_t next_end = std::min(first + (2 * count), column.reals.size());
    for (std::size_t row = first + count; row < next_end; row += doubles_per_cache_line) {
      __builtin_prefetch(&column.reals[row], /*rw=*/0, /*locality=*/2);
    }
    const double origin = _format.origins[index];
    for (std::size_t row = 0; row < count; ++row) {
      floats[row] = static_cast<float>(suits_origin(values[row], origin) ? values[row] - origin : NAN);
    }
    for (const double missing : _missing) {
      for (std::size_t row = 0; row < count; ++row) floats[row] = values[row] == missing ? NAN : floats[row];
    }
    for (std::size_t row = 0; row < count; ++row) tile[(row * width) + index] = floats[row];
  }
}

std::string_view TablePart::text_of(std::size_t row, std::size_t index, std::string& storage) const {
  const records::Column& column = _rows->rows().children[index];
  const records::Field& field = *column.field;
  if (column.is_null(row)) return "";
  if (field.type == Type::Text) return trim(column.text(row));
  if (field.type == Type::Boolean) return column.integers[row] != 0 ? "true" : "false";
  if (field.type == Type::Integer) return storage = std::to_string(column.integers[row]);
  if (field.type == Type::Real) return storage = spell_real(column.reals[row], field.digits);
  throw InputError(_format.locate({.line = line_of(row)}, index) +
                   ": holds bytes. Cast it to text, or leave it out.");
}

}  // namespace zoo::tabular

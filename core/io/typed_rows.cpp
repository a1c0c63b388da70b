#include "core/io/typed_rows.h"

#include <array>
#include <charconv>
#include <cmath>

#include "core/io/csv_syntax.h"
#include "core/io/table_layout.h"
#include "zoo/column_names.h"
#include "zoo/error.h"

namespace zoo {
namespace {

constexpr std::string_view never_in_text("\0\xFF", 2);
constexpr std::size_t rows_to_sample = 1000;
constexpr std::size_t bytes_to_sample = std::size_t{1} << 20U;

void append_millionths(std::string& text, int count) {
  std::array<char, 8> spelt{'0', '.'};
  for (std::size_t place = spelt.size() - 1; place > 1; --place, count /= 10) {
    spelt[place] = static_cast<char>('0' + (count % 10));
  }
  const std::string_view digits(spelt.data(), spelt.size());
  text += digits.substr(0, digits.find_last_not_of('0') + 1);
}

void append_input_real(std::string& text, double number, int digits, DecimalMark mark) {
  if (std::isnan(number)) return;
  if (std::abs(number) < 1e15 && number == std::floor(number)) {
    text += std::to_string(static_cast<std::int64_t>(number));
  } else if (mark == DecimalMark::Point || mark == DecimalMark::LikelyPoint) {
    append_real(text, number, digits);
  } else {
    std::string spelt;
    append_real(spelt, number, digits);
    clarify_point(spelt);
    text += spelt;
  }
}

}  // namespace

TableFormat format_of_rows(const records::Batch& rows, const std::string& name, const TableHints& hints) {
  if (rows.schema().empty()) throw InputError(cat(name, " is empty: a table needs columns and rows."));
  if (rows.schema().size() > TableFormat::max_columns) {
    throw InputError(cat(name, " has over ", with_commas(TableFormat::max_columns), " columns, the limit."));
  }
  if (hints.separator) {
    throw InputError(cat("data.separator has no effect on ", name, ", which came as rows."));
  }
  TableFormat format{.name = name, .separator = typed_separator};
  for (const records::Field& field : rows.schema()) format.columns.emplace_back(trim(field.name));
  tell_apart(format.columns, name);
  if (hints.decimal_mark) {
    format.decimal_mark = *hints.decimal_mark;
    return format;
  }
  std::deque<Record> sample;
  for (std::size_t bytes = 0;
       sample.size() < std::min(rows_to_sample, rows.size()) && bytes < bytes_to_sample;) {
    bytes += sample.emplace_back(record_of_row(rows, sample.size(), format)).text.size();
  }
  format.decimal_mark = find_decimal_mark(sample, format.separator);
  return format;
}

Record record_of_row(const records::Batch& rows, std::size_t row, const TableFormat& format) {
  using records::Type;
  Record record{.line = static_cast<std::int64_t>(row) + 2};  // As below a header.
  for (const records::Column& column : rows.rows().children) {
    if (&column != rows.rows().children.data()) record.text += typed_separator;
    if (column.is_null(row)) continue;
    const records::Field& field = *column.field;
    if (field.type == Type::Real) {
      append_input_real(record.text, column.reals[row], field.digits, format.decimal_mark);
    } else if (field.type == Type::Integer) {
      record.text += std::to_string(column.integers[row]);
    } else if (field.type == Type::Boolean) {
      record.text += column.integers[row] != 0 ? "true" : "false";
    } else if (field.type == Type::Text &&
               column.text(row).find_first_of(never_in_text) == std::string_view::npos) {
      record.text += column.text(row);
    } else {
      throw InputError(cat(format.locate(record, &column - rows.rows().children.data()), ": ",
                           field.type == Type::Text ? "holds a zero byte, or is not UTF-8."
                                                    : "holds bytes. Cast it to text, or leave it out."));
    }
  }
  return record;
}

void append_real(std::string& text, double number, int digits) {
  using records::Field;
  if (digits == Field::millionths && number > 0 && number < 1) {
    append_millionths(text, static_cast<int>(std::lrint(number * 1e6)));
    return;
  }
  std::array<char, 32> spelt{};
  std::to_chars_result end{};
  if (digits > 0) {
    end = std::to_chars(spelt.begin(), spelt.end(), number, std::chars_format::general, digits);
  } else if (digits == Field::all_digits) {
    end = std::to_chars(spelt.begin(), spelt.end(), number);
  } else {
    end = std::to_chars(spelt.begin(), spelt.end(), static_cast<float>(number));
  }
  text.append(spelt.data(), end.ptr);
}

void clarify_point(std::string& number) {
  const std::size_t point = number.find_last_not_of("0123456789");
  if (number.size() > 4 && point == number.size() - 4 && number[point] == '.') number += '0';
}

}  // namespace zoo

#include "plugins/tabular/cells/values.h"

#include "plugins/tabular/cells/spelling.h"

namespace zoo::tabular {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

std::string unit_key(std::string_view unit) {
  std::string key = fold(unit);
  if (key.ends_with('.')) key.pop_back();
  if (key == "lbs" || key == "kgs" || key == "hrs" || key == "yrs" ||
      (key.size() > 3 && key.ends_with('s') && key.find('/') == std::string::npos)) {
    key.pop_back();
  }
  return key;
}

/// The last word of "weight (kg)" or "weight_kg". A lone letter there may be anything.
bool names_unit(std::string_view column, const std::string& unit) {
  column = column.substr(0, column.find_last_not_of(")]") + 1);
  const std::size_t start = column.find_last_of(" _([") + 1;
  const bool is_in_brackets = start > 0 && (column[start - 1] == '(' || column[start - 1] == '[');
  return (unit.size() > 1 || is_in_brackets) && unit_key(column.substr(start)) == unit;
}

DateOrder order_of(const Column& column, const RowFormat& table) {
  return table.date_order == DateOrder::Unknown ? column.date_order : table.date_order;
}

NumericCell read_date_part(const Column& column, std::string_view cell, const RowFormat& table) {
  const std::optional<Moment> moment = parse_moment(cell, order_of(column, table));
  if (moment && (moment->has_date || column.part == DatePart::Hour) && !table.is_named_missing(cell)) {
    return {NumericCell::Kind::Number, moment->part(column.part)};
  }
  const bool is_missing = table.number(cell).kind == NumericCell::Kind::Missing;
  return {is_missing ? NumericCell::Kind::Missing : NumericCell::Kind::Text};
}

std::string why_no_date(const Column& column, std::string_view cell, const RowFormat& table) {
  const bool has_reading =
      parse_moment(cell, DateOrder::DayFirst) || parse_moment(cell, DateOrder::MonthFirst);
  if (!has_reading || parse_moment(cell, order_of(column, table))) {
    return " is not a date. Correct it, leave the cell empty, or list it in --data.missing.";
  }
  return cat(order_of(column, table) == DateOrder::Unknown
                 ? " could start with the day or the month"
                 : " has its day and month in another order than expected",
             ". Name this file's with --data.dates day_first or --data.dates month_first.");
}

std::string why_no_number(const Column& column, std::string_view cell, const RowFormat& table) {
  const NumericCell::Kind kind = read_value(column, cell, table).kind;
  if (kind == NumericCell::Kind::Ambiguous) {
    if (read_value({.name = column.name, .unit = column.unit}, cell, table).is_usable()) {
      return column.notation.why_not(cell);
    }
    return " could be a fraction or thousands. Name the decimal mark with --data.decimal comma or "
           "--data.decimal point.";
  }
  if (kind != NumericCell::Kind::Text) {
    return " is infinite or too large. Correct it, or leave the cell empty.";
  }
  if (parse_quantity(cell, table)) {
    return column.unit.empty()
               ? " has a unit, and the column's other numbers have none. Write it as they are written."
               : cat(" is not in ", quote(column.unit), ", the column's unit. Convert it.");
  }
  return " is not a number. Correct it, leave the cell empty, or list it in --data.missing. To train on the "
         "column as "
         "text, name it in --data.categorical.";
}

}  // namespace

std::optional<Quantity> parse_quantity(std::string_view cell, const TableFormat& table) {
  // The 2 of m2 belongs to the unit.
  const std::size_t last_digit =
      cell.substr(0, cell.size() - (cell.ends_with('2') || cell.ends_with('3') ? 1 : 0))
          .find_last_of(decimal_digits);
  if (last_digit == std::string_view::npos) return std::nullopt;
  const std::string_view unit = trim(cell.substr(last_digit + 1));
  if (unit.empty() || unit.size() > 16 || (unit[0] != '"' && static_cast<unsigned char>(unit[0]) < 'A')) {
    return std::nullopt;
  }
  const NumericCell number = table.number(cell.substr(0, last_digit + 1));
  if (number.kind == NumericCell::Kind::Text) return std::nullopt;
  return Quantity{number, unit_key(unit)};
}

NumericCell read_value(const Column& column, std::string_view cell, const RowFormat& table) {
  if (column.part != DatePart::None) return read_date_part(column, cell, table);
  const NumericCell number = table.number(cell);
  if (number.kind != NumericCell::Kind::Text) return column.notation.convert(cell, number);
  if (const std::optional<bool> truth = column.is_flag ? truth_of(cell) : std::nullopt) {
    return {NumericCell::Kind::Number, *truth ? 1.0 : 0.0};
  }
  const std::optional<Quantity> quantity = parse_quantity(cell, table);
  if (!quantity) return number;
  const bool is_in_unit =
      column.unit.empty() ? names_unit(column.name, quantity->unit) : quantity->unit == column.unit;
  return is_in_unit ? column.notation.convert(cell, quantity->number) : number;
}

std::string day_of(const Column& column, std::string_view cell, const RowFormat& table) {
  const NumericCell day = read_date_part(column, cell, table);
  return day.is_usable() ? std::to_string(static_cast<std::int64_t>(day.value)) : "";
}

void refuse_value(const Column& column, std::string_view cell, const Layout& layout, const Record& record,
                  std::size_t wanted) {
  const RowFormat& table = layout.format;
  throw InputError(cat(
      table.locate(record, layout.positions[wanted]), ": ", quote(cell),
      column.part == DatePart::None ? why_no_number(column, cell, table) : why_no_date(column, cell, table)));
}

}  // namespace zoo::tabular

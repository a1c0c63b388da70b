#include "core/io/workbook/number_format.h"

#include <algorithm>
#include <cctype>
#include <chrono>
#include <cmath>
#include <optional>

#include "core/io/numbers.h"
#include "core/io/typed_rows.h"
#include "zoo/records.h"

namespace zoo {
namespace {

constexpr std::int64_t milliseconds_a_day = 86'400'000;
constexpr std::size_t max_code_digits = 32;

/// The signs that lay out a positive number, in lower case: without literals, colours and conditions. Elapsed
/// time, as in [h], leaves a '['.
std::string placeholders_in(std::string_view code) {
  std::string signs;
  for (std::size_t i = 0; i < code.size() && code[i] != ';'; ++i) {
    const char c = code[i];
    if (c == '"' || c == '[') {
      const std::size_t end = std::min(code.find(c == '[' ? ']' : '"', i + 1), code.size());
      if (c == '[' && code.find_first_not_of("hmsHMS", i + 1) == end) signs += '[';
      i = end;
    } else if (c == '\\' || c == '_' || c == '*') {
      ++i;
    } else {
      signs += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    }
  }
  return signs;
}

/// With the fewest digits that give it back, where a workbook stores 1.1 as 1.1000000000000001.
std::string shortest(double number) {
  if (std::abs(number) < 1e15 && number == std::floor(number)) {
    return std::to_string(static_cast<std::int64_t>(number));
  }
  std::string text;
  append_real(text, number, records::Field::all_digits);
  return text;
}

std::string zero_padded(std::string digits, std::size_t width) {
  return digits.insert(0, width - std::min(width, digits.size()), '0');
}

std::string field_of(std::int64_t number, std::size_t width = 2) {
  return zero_padded(std::to_string(number), width);
}

std::string time_of_day(std::int64_t milliseconds) {
  const std::int64_t seconds = milliseconds / 1000;
  const std::string fraction = milliseconds % 1000 == 0 ? "" : '.' + field_of(milliseconds % 1000, 3);
  return field_of(seconds / 3600) + ':' + field_of(seconds / 60 % 60) + ':' + field_of(seconds % 60) +
         fraction;
}

std::string date_and_time(double serial, bool counts_from_1904) {
  using std::chrono::year;
  const std::int64_t milliseconds = std::llround(serial * milliseconds_a_day);
  const std::int64_t time = ((milliseconds % milliseconds_a_day) + milliseconds_a_day) % milliseconds_a_day;
  std::int64_t days = (milliseconds - time) / milliseconds_a_day;
  // Excel counts a 29 February 1900 that never was.
  if (!counts_from_1904 && days > 0 && days < 60) ++days;
  const std::chrono::sys_days origin = counts_from_1904 ? year(1904) / 1 / 1 : year(1899) / 12 / 30;
  const std::chrono::year_month_day date(origin + std::chrono::days(days));
  return field_of(static_cast<int>(date.year()), 4) + '-' + field_of(static_cast<unsigned>(date.month())) +
         '-' + field_of(static_cast<unsigned>(date.day())) + (time == 0 ? "" : ' ' + time_of_day(time));
}

}  // namespace

NumberFormat NumberFormat::built_in(std::uint32_t id) {
  const auto is_in = [&](std::uint32_t first, std::uint32_t last) { return id >= first && id <= last; };
  if (is_in(9, 10) || is_in(67, 68)) return {Kind::Percent};
  if (id == 46 || id == 79) return {Kind::Duration};
  if (is_in(18, 21) || is_in(45, 47)) return {Kind::Time};
  // From 27 on they are East Asian and Thai.
  return {is_in(14, 22) || is_in(27, 36) || is_in(50, 58) || is_in(71, 81) ? Kind::Date : Kind::Plain};
}

NumberFormat NumberFormat::parse(std::string_view code) {
  const std::string signs = placeholders_in(code);
  const auto has = [&](std::string_view any) { return signs.find_first_of(any) != std::string::npos; };
  if (has("%")) return {Kind::Percent};
  if (has("[")) return {Kind::Duration};
  if (code.size() > 1 && code.size() <= max_code_digits &&
      code.find_first_not_of('0') == std::string_view::npos) {
    return {Kind::Code, code.size()};
  }
  // Beside digits, letters are a unit, as in 0.00 USD. But seconds may have a fraction.
  if (signs.find_first_of("0#?") < signs.find("s.0")) return {};
  if (has("yd")) return {Kind::Date};
  if (has("hs")) return {Kind::Time};
  return {has("m") ? Kind::Date : Kind::Plain};
}

GridCell NumberFormat::spell(std::string_view stored, bool counts_from_1904) const {
  const std::optional<double> number = parse_plain_number(stored);
  if (!number) return {std::string(stored)};
  const double value = *number;
  if (kind == Kind::Percent) {
    std::string text;
    append_real(text, 100 * value, /*digits=*/15);
    return {text + '%', true};
  }
  if (kind == Kind::Duration) return {shortest(std::round(value * milliseconds_a_day) / 1000), true};
  // The years from 1 to 9999, roughly.
  if ((kind == Kind::Date || kind == Kind::Time) && value > -690'000 && value < 2'958'466) {
    const bool has_no_day = value >= 0 && value < 1 && (kind == Kind::Time || !counts_from_1904);
    // A formula makes day 0 of an empty cell.
    if (has_no_day && value == 0 && kind == Kind::Date) return {};
    if (has_no_day) return {time_of_day(std::llround(value * milliseconds_a_day) % milliseconds_a_day)};
    return {date_and_time(value, counts_from_1904)};
  }
  // A long id has more digits than a double.
  const bool is_digits = stored.find_first_not_of("0123456789") == std::string_view::npos;
  std::string text = is_digits ? std::string(stored) : shortest(value);
  const bool is_code = kind == Kind::Code && value >= 0 && value == std::floor(value);
  return {zero_padded(std::move(text), is_code ? digits : 0), true};
}

}  // namespace zoo

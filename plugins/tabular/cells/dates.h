#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace zoo::tabular {

/// How 01/02/03 is read. A month's name, or a year of four digits in front, speaks for itself.
enum class DateOrder : std::uint8_t { Unknown, DayFirst, MonthFirst, YearFirst };

/// What a network is told of a date or time. `Day` is a category, and the others are numbers.
enum class DatePart : std::uint8_t { None, Trend, DayOfYear, DayOfMonth, Weekday, Hour, Day };

struct Moment {
  double seconds = 0;    ///< Since 1970 in UTC, as which a time without a zone is taken.
  bool has_date = true;  ///< Or it is a time of day alone.

  double part(DatePart which) const;
  bool operator==(const Moment&) const = default;
};

/// A date, a time of day or both, as people and programs write them. In an Unknown order, only those that
/// have a single reading.
std::optional<Moment> parse_moment(std::string_view cell, DateOrder order);

}  // namespace zoo::tabular

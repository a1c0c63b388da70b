#include "plugins/tabular/cells/dates.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <string>

#include "zoo/text.h"

namespace zoo::tabular {
namespace {

constexpr double seconds_a_day = 86'400;

/// In English, German, French, Spanish, Italian, Portuguese and Dutch. Any three letters or more of the start
/// will do.
constexpr std::array<std::string_view, 12> month_names{
    " january janvier jänner enero gennaio janeiro januari",
    " february février febrero febbraio fevereiro februari",
    " march märz mrz mars marzo março maart mrt",
    " april avril abril aprile",
    " may mai mayo maggio maio mei",
    " june juni juin junio giugno junho",
    " july juli juillet julio luglio julho",
    " august août agosto augustus",
    " september septembre septiembre settembre setembro",
    " october oktober octobre octubre ottobre outubro",
    " november novembre noviembre novembro",
    " december dezember décembre diciembre dicembre dezembro"};
constexpr std::string_view weekday_names = " monday tuesday wednesday thursday friday saturday sunday";
constexpr auto filler_words = std::to_array<std::string_view>(
    {"t", "st", "nd", "rd", "th", "of", "at", "de", "er", "uhr", "年", "月", "日", "년", "월", "일"});
constexpr auto zone_hours = std::to_array<std::pair<std::string_view, int>>({{"z", 0},
                                                                             {"utc", 0},
                                                                             {"gmt", 0},
                                                                             {"cet", 1},
                                                                             {"cest", 2},
                                                                             {"jst", 9},
                                                                             {"est", -5},
                                                                             {"edt", -4},
                                                                             {"cst", -6},
                                                                             {"cdt", -5},
                                                                             {"mst", -7},
                                                                             {"mdt", -6},
                                                                             {"pst", -8},
                                                                             {"pdt", -7}});

struct Digits {
  int value = 0;
  int count = 0;
};

/// Reads a cell from the left, into the fields of a date and the time of day.
class MomentScanner {
 public:
  explicit MomentScanner(std::string_view cell) : _rest(cell) {
    while (_is_sound && !_rest.empty()) {
      if (is_at_digit()) {
        read_number();
      } else if (separators.find(_rest[0]) == std::string_view::npos) {
        read_word();
      } else {
        if (_count == 1 && _separator == 0) _separator = _rest[0];
        _rest.remove_prefix(1);
      }
    }
  }

  std::optional<Moment> moment(DateOrder order) const {
    if (!_is_sound || (_count == 0 && !_time)) return std::nullopt;
    if (_count == 0 && _month == 0) return Moment{_time.value_or(0), false};
    const auto [a, b, c] = _fields;
    constexpr Digits first_day{1, 1};
    if (_month != 0) {
      const Digits month{_month, 2};
      if (_count == 1 && a.count == 4) return on(a, month, first_day);
      if (_count != 2) return std::nullopt;
      return a.count == 4 ? on(a, month, b) : on(b, month, a);
    }
    if (_count == 2 && (_separator == '-' || _separator == '/') && a.count + b.count == 6) {
      return a.count == 4 ? on(a, b, first_day) : on(b, a, first_day);
    }
    if (_count != 3) return std::nullopt;
    if (a.count == 4) return on(a, b, c);
    if (_separator == ' ' || _separator == ',') return std::nullopt;
    return in_order(order);
  }

 private:
  static constexpr std::string_view separators = " -/.,";

  std::optional<Moment> in_order(DateOrder order) const {
    const auto [a, b, c] = _fields;
    if (order == DateOrder::MonthFirst) return on(c, a, b);
    if (order == DateOrder::YearFirst) return on(a, b, c);
    if (order == DateOrder::DayFirst) return on(c, b, a);
    std::optional<Moment> found = on(c, b, a);
    if (found && _separator == '.') return found;  // Those who write dots start with the day.
    for (const std::optional<Moment>& other : {on(c, a, b), _separator == '-' ? on(a, b, c) : std::nullopt}) {
      if (found && other && found != other) return std::nullopt;
      if (other) found = other;
    }
    return found;
  }

  std::optional<Moment> on(Digits year, Digits month, Digits day) const {
    if (year.count == 2) year.value += year.value < 69 ? 2000 : 1900;  // As POSIX has it.
    if ((year.count != 2 && year.count != 4) || year.value < 1000 || month.count > 2 || day.count > 2) {
      return std::nullopt;
    }
    const std::chrono::year_month_day date = std::chrono::year(year.value) / month.value / day.value;
    if (!date.ok()) return std::nullopt;
    const auto days = static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
    return Moment{(days * seconds_a_day) + _time.value_or(0) - _offset};
  }

  bool is_at_digit() const { return !_rest.empty() && _rest[0] >= '0' && _rest[0] <= '9'; }

  bool take(char wanted) {
    if (!_rest.starts_with(wanted)) return false;
    _rest.remove_prefix(1);
    return true;
  }

  Digits take_digits(int most) {
    Digits digits;
    for (; digits.count < most && is_at_digit(); ++digits.count, _rest.remove_prefix(1)) {
      digits.value = (10 * digits.value) + (_rest[0] - '0');
    }
    return digits;
  }

  int take_sixtieths() {
    const Digits digits = take_digits(2);
    _is_sound = _is_sound && digits.count == 2 && digits.value <= 60;
    return digits.value;
  }

  void read_number() {
    const Digits digits = take_digits(5);
    if (take(':')) {
      read_time(digits.value);
    } else if (_count < _fields.size() && digits.count < 5) {
      _fields[_count++] = digits;
    } else {
      _is_sound = false;
    }
  }

  void read_time(int hour) {
    _is_sound = !_time && hour <= 24;
    double seconds = (3600 * hour) + (60 * take_sixtieths());
    if (take(':')) seconds += take_sixtieths();
    if (take('.')) {
      const Digits fraction = take_digits(9);
      seconds += fraction.value / std::pow(10, fraction.count);
    }
    _time = seconds;
    read_offset();
  }

  void read_offset() {
    _rest = trim(_rest);
    const int sign = _rest.starts_with('-') ? -1 : 1;
    if (!take('+') && !take('-')) return;
    _offset = sign * 3600 * take_digits(2).value;
    if (take(':') || is_at_digit()) _offset += sign * 60 * take_sixtieths();
  }

  void read_word() {
    const std::string_view written = _rest.substr(0, _rest.find_first_of(" -/.,+0123456789", 1));
    _rest.remove_prefix(written.size());
    if (written == "T") return;
    std::string word = fold(written);
    if ((word == "a" || word == "p") && take('.') && (take('m') || take('M'))) word += 'm';
    const auto* const zone = std::ranges::find(zone_hours, word, &std::pair<std::string_view, int>::first);
    if (_time && (word == "am" || word == "pm")) {
      _time = std::fmod(*_time, seconds_a_day / 2) + (word == "pm" ? seconds_a_day / 2 : 0);
      read_offset();
    } else if (_time && zone != zone_hours.end()) {
      if (_offset == 0) _offset = 3600 * zone->second;
      read_offset();
    } else if (std::ranges::count(filler_words, word) == 0) {
      read_name(' ' + word);
    }
  }

  void read_name(const std::string& start) {
    const auto has_it = [&](std::string_view names) { return names.find(start) != std::string_view::npos; };
    if (start.size() > 3 && has_it(weekday_names)) return;
    _is_sound = start.size() > 3 && _month == 0 && std::ranges::count_if(month_names, has_it) == 1;
    _month = 1 + static_cast<int>(std::ranges::find_if(month_names, has_it) - month_names.begin());
  }

  std::string_view _rest;
  bool _is_sound = true;
  std::array<Digits, 3> _fields{};
  std::size_t _count = 0;
  char _separator = 0;  // Behind the first field.
  int _month = 0;       // If it was named.
  std::optional<double> _time;
  int _offset = 0;
};

}  // namespace

double Moment::part(DatePart which) const {
  const double days = std::floor(seconds / seconds_a_day);
  const std::chrono::sys_days day{std::chrono::days(static_cast<int>(days))};
  const std::chrono::year_month_day date(day);
  switch (which) {
    case DatePart::DayOfYear:
      return static_cast<double>((day - std::chrono::sys_days(date.year() / 1 / 1)).count());
    case DatePart::DayOfMonth:
      return static_cast<unsigned>(date.day());
    case DatePart::Weekday:
      return std::chrono::weekday(day).iso_encoding();
    case DatePart::Hour:
      return (seconds - (days * seconds_a_day)) / 3600;
    case DatePart::Day:
      return days;
    default:
      return seconds / seconds_a_day;
  }
}

std::optional<Moment> parse_moment(std::string_view cell, DateOrder order) {
  return cell.size() > 64 ? std::nullopt : MomentScanner(cell).moment(order);
}

}  // namespace zoo::tabular

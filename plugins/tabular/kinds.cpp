#include "plugins/tabular/kinds.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <numeric>
#include <utility>

#include "plugins/tabular/cells/values.h"
#include "zoo/number_symbol.h"

namespace zoo::tabular {
namespace {

constexpr auto id_words =
    std::to_array<std::string_view>({"id", "idx", "no", "nr", "rowid", "rowname", "rownames", "rownum", "sn",
                                     "sno", "srno", "slno", "serial", "seq", "obs", "n°", "序号"});
/// These may also end a measure's name.
constexpr auto doubtful_id_words = std::to_array<std::string_view>(
    {"index", "key", "num", "number", "row", "record", "#", "nummer", "numero", "número"});
constexpr auto measure_words = std::to_array<std::string_view>(
    {"year",   "yr",       "age",        "date",      "day",    "week",   "month", "quarter", "hour",
     "minute", "second",   "time",       "timestamp", "t",      "step",   "epoch", "period",  "cycle",
     "depth",  "distance", "position",   "length",    "height", "weight", "size",  "area",    "temperature",
     "temp",   "angle",    "wavelength", "frequency", "speed",  "dose",   "price", "amount",  "score",
     "rank",   "jahr",     "alter",      "tag",       "zeit",   "année",  "âge",   "jour",    "año",
     "ano",    "anno",     "edad",       "idade",     "età",    "día",    "dia",   "год",     "возраст",
     "年",     "年齢",     "年龄"});
/// Beside these, a bare number is not in the same unit.
constexpr auto magnitudes =
    std::to_array<std::string_view>({"k", "m", "b", "mn", "bn", "mio", "million", "billion", "lakh"});
constexpr auto common_units = std::to_array<std::string_view>(
    {"mg",   "g",  "kg", "t",  "oz", "lb",  "mm",  "cm", "m",  "km",   "in",  "ft",   "mi",
     "ml",   "cl", "l",  "ms", "s",  "sec", "min", "h",  "hr", "hour", "day", "week", "month",
     "year", "w",  "kw", "kb", "mb", "gb",  "tb",  "k",  "bn", "°c",   "°f",  "mph",  "km/h"});

/// "S.No", "userId" and "user_id" have two each.
std::vector<std::string> words_in(const std::string& name) {
  std::string spaced;
  for (unsigned char before = 0; const unsigned char c : name) {
    if (std::islower(std::exchange(before, c)) != 0 && std::isupper(c) != 0) spaced += ' ';
    spaced += std::ispunct(c) != 0 && c != '#' ? ' ' : static_cast<char>(c);
  }
  return split(fold(spaced), ' ');
}

bool is_named_like_id(const std::string& name) {
  const std::vector<std::string> words = words_in(name);
  return name.ends_with("ID") || name.starts_with("...") || words.front() == "unnamed" ||
         std::ranges::count(id_words, words.back()) > 0;
}

bool is_named_like_measure(const std::string& name) {
  return std::ranges::any_of(words_in(name), [](std::string_view word) {
    return std::ranges::count(measure_words, word) > 0 ||
           (word.ends_with('s') && std::ranges::count(measure_words, word.substr(0, word.size() - 1)) > 0);
  });
}

/// The birthday problem: measurements that lie so close together would repeat far more often.
bool repeats_too_seldom(double sampled, double range, double repeats) {
  const double load = sampled / range;
  const double expected = sampled + (range * std::expm1(-load));
  const double variance = range * std::exp(-load) * (-std::expm1(-load) - (load * std::exp(-load)));
  return repeats + 5 + (4 * std::sqrt(std::max(variance, 0.0))) <= expected;
}

/// A counter may repeat up to `most_copies` times on average, where rows were copied.
bool looks_counted(const Profile& profile, double repeats, double most_copies) {
  const auto rows = static_cast<double>(profile.numbers);
  const double range = profile.greatest - profile.least + 1;
  const bool are_years =
      profile.least >= 1000 && profile.greatest <= 2100 && rows < 500 && profile.greatest >= 1900;
  const bool starts_at_one = profile.least <= 1 + (10 * std::max((range / rows) - 1, 0.0));
  if (profile.least < 0 || are_years || (!starts_at_one && profile.greatest < 150)) return false;
  // It may start again, where files were joined.
  if (static_cast<double>(profile.steps) >= 0.99 * (rows - 1)) return true;
  if (repeats == 0 && range == rows &&
      std::abs(profile.mean - std::midpoint(profile.least, profile.greatest)) < 1e-4) {
    return true;
  }
  const auto sampled = static_cast<double>(profile.sample.size());
  return std::min(sampled * sampled / (2 * range), sampled / 2) >= 5 + (10 * repeats) ||
         (rows <= most_copies * range && repeats_too_seldom(sampled, range, repeats));
}

std::int64_t rows_of(const Counts& values) {
  std::int64_t rows = 0;
  for (const auto& [text, count] : values) rows += count;
  return rows;
}

/// The order in which most of the cells are dates, if nearly all are.
std::optional<DateOrder> find_date_order(const std::string& name, const Counts& texts, std::int64_t filled,
                                         const RowFormat& table) {
  const auto dates_in = [&](DateOrder order) {
    std::int64_t rows = 0;
    std::int64_t others = 0;
    for (const auto& [text, count] : texts) {
      (parse_moment(text, order) ? rows : others) += count;
      if (10 * others > filled) return std::int64_t{0};
    }
    return 10 * rows >= 9 * filled ? rows : 0;
  };
  if (table.date_order != DateOrder::Unknown) {
    return dates_in(table.date_order) > 0 ? std::optional(table.date_order) : std::nullopt;
  }
  const std::int64_t day_first = dates_in(DateOrder::DayFirst);
  const std::int64_t month_first = dates_in(DateOrder::MonthFirst);
  if (day_first == 0 && month_first == 0) return std::nullopt;
  const DateOrder likelier = day_first >= month_first ? DateOrder::DayFirst : DateOrder::MonthFirst;
  const auto is_in_doubt = [&](const auto& value) {
    return parse_moment(value.first, likelier) && !parse_moment(value.first, DateOrder::Unknown);
  };
  const auto doubtful = std::ranges::find_if(texts, is_in_doubt);
  if (doubtful == texts.end()) return DateOrder::Unknown;
  const bool may_start_with_year =
      doubtful->first.find('-') < 3 && dates_in(DateOrder::YearFirst) >= std::max(day_first, month_first);
  if (day_first != month_first && !may_start_with_year) return likelier;
  throw InputError(cat(table.name, ": column ", quote(name), ": nothing shows which part of ",
                       quote(doubtful->first),
                       " is the day. Give --data.dates day_first, month_first or year_first."));
}

std::vector<DatePart> parts_of(const Counts& texts, DateOrder order) {
  const bool has_dates = std::ranges::any_of(texts, [&](const auto& value) {
    return parse_moment(value.first, order).value_or(Moment{0, false}).has_date;
  });
  if (!has_dates) return {DatePart::Hour};
  return {DatePart::Trend, DatePart::DayOfYear, DatePart::DayOfMonth, DatePart::Weekday, DatePart::Hour};
}

/// The unit of a column of quantities. Where they have several, encoding names the first cell in another.
std::optional<std::string> find_unit(const Profile& profile, const Counts& texts, const TableFormat& table) {
  Counts units;
  bool is_set_apart = true;
  for (const auto& [text, count] : texts) {
    const std::optional<Quantity> quantity = parse_quantity(text, table);
    if (!quantity) continue;
    units[quantity->unit] += count;
    is_set_apart = is_set_apart && text.find(' ') != std::string::npos;
  }
  const std::int64_t rows = rows_of(units);
  if (rows <= profile.numbers || texts.size() < 2) return std::nullopt;
  const std::string& unit = std::ranges::max_element(units, {}, &Counts::value_type::second)->first;
  const auto is_common = [](const auto& one) { return std::ranges::count(common_units, one.first) > 0; };
  const bool is_throughout =
      texts.size() > Profile::few
          ? 20 * rows >= 19 * rows_of(texts) &&
                (units.size() == 1 ||
                 (std::ranges::all_of(units, is_common) && (is_set_apart || units.size() < 4)))
          : rows == rows_of(texts) && units.size() == 1 && (is_set_apart || is_common(*units.begin()));
  if (!is_throughout) return std::nullopt;
  const bool has_bare_numbers = profile.numbers > 0 && (profile.least != 0 || profile.greatest != 0);
  return has_bare_numbers && std::ranges::count(magnitudes, unit) > 0 ? "" : unit;
}

/// Postcodes and the like. One 007 among numbers of all lengths does not make them so.
bool are_codes(const Profile& profile, const Counts& numbers) {
  if (profile.codes == 0 || !profile.is_whole || numbers.empty()) return false;
  const auto is_as_long = [&](const auto& value) {
    return value.first.size() == numbers.begin()->first.size();
  };
  return 100 * profile.codes >= profile.numbers || std::ranges::all_of(numbers, is_as_long);
}

/// Whether the texts are slips among measurements, and not further categories or serial numbers.
bool are_strays(const Profile& profile, const Counts& numbers, const Counts& texts) {
  const auto lettered = std::ranges::count_if(texts, [](const auto& value) {
    return std::isalpha(static_cast<unsigned char>(value.first[0])) != 0 &&
           value.first.find_first_of("0123456789") != std::string::npos;
  });
  if (profile.is_whole && std::cmp_greater(lettered, Profile::few)) return false;
  const bool vary = numbers.size() > Profile::few || 2 * std::ssize(numbers) > profile.numbers;
  return vary && (numbers.size() > 2 * texts.size() || 2 * profile.texts <= profile.numbers);
}

}  // namespace

bool numbers_its_rows(const std::string& name, const Profile& profile, bool is_only_column) {
  if (!profile.is_whole || profile.sample.size() < 10 || profile.texts > profile.numbers) return false;
  std::vector<double> sample = profile.sample;
  const std::size_t repeats = std::ranges::unique(sample).size();
  if (is_named_like_id(name) && 2 * repeats <= sample.size()) return true;
  const bool may_be_id =
      is_named_like_id(name) || std::ranges::count(doubtful_id_words, words_in(name).back()) > 0;
  if (may_be_id && 20 * repeats < sample.size()) return true;
  return !is_only_column && 20 * profile.numbers >= 19 * profile.rows() && !is_named_like_measure(name) &&
         looks_counted(profile, static_cast<double>(repeats), may_be_id ? 3 : 1.5);
}

bool is_free_text(const Profile& profile, const Counts& first, const TableFormat& table) {
  // Far enough beyond half the rows, or the limit, for the estimate's error not to matter.
  const double too_many = 1.4 * std::min<double>(static_cast<double>(profile.texts + profile.numbers) / 2,
                                                 ValueCounts::max_values);
  return profile.distinct_texts() > too_many && 2 * std::ranges::count_if(first, [&](const auto& value) {
                                                  return parse_moment(value.first, DateOrder::DayFirst) ||
                                                         parse_moment(value.first, DateOrder::MonthFirst) ||
                                                         parse_moment(value.first, DateOrder::YearFirst) ||
                                                         parse_quantity(value.first, table);
                                                }) < std::ssize(first);
}

Notation find_notation(const Column& column, const Profile& profile, const Counts& values,
                       const RowFormat& table) {
  if (profile.numbers == 0) return {};
  struct Usage {
    Notation notation;
    std::int64_t rows = 0;
  };
  std::map<std::string, Usage> usages;
  for (const auto& [text, rows] : values) {
    const NumericCell cell = read_value(column, text, table);
    if (!cell.is_usable() || cell.value == 0) continue;
    const std::string symbol = number_symbol(text);
    Usage& usage = usages.try_emplace(symbol, Usage{{symbol, cell.value, cell.value}}).first->second;
    usage.notation.least = std::min(usage.notation.least, cell.value);
    usage.notation.greatest = std::max(usage.notation.greatest, cell.value);
    usage.rows += rows;
  }
  if (profile.symbols == 0 || usages.empty()) return {"", profile.least, profile.greatest};
  if (usages.size() > 1 && !usages.contains("%")) usages.erase("");  // A bare number goes with any currency.
  return std::ranges::max_element(usages, {}, [](const auto& usage) { return usage.second.rows; })
      ->second.notation;
}

Kind kind_of(const std::string& name, const Profile& profile, const Counts& values, const RowFormat& table) {
  Counts numbers;
  Counts texts;
  for (const auto& value : values) {
    const NumericCell::Kind kind = read_value({name}, value.first, table).kind;
    if (kind != NumericCell::Kind::Missing) (kind == NumericCell::Kind::Text ? texts : numbers).insert(value);
  }
  if (are_codes(profile, numbers)) return {};
  if (texts.empty()) return {.is_numeric = profile.numbers + profile.unusable > 0};
  if (const auto order = find_date_order(name, texts, rows_of(texts) + rows_of(numbers), table)) {
    return {.is_numeric = true, .parts = parts_of(texts, *order), .date_order = *order};
  }
  if (const std::optional<std::string> unit = find_unit(profile, texts, table)) {
    return {.is_numeric = true, .unit = *unit};
  }
  return {.is_numeric = are_strays(profile, numbers, texts)};
}

}  // namespace zoo::tabular

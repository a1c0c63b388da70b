#include "plugins/tabular/levels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <functional>
#include <map>

#include "plugins/tabular/encoder.h"
#include "plugins/tabular/soft_clip.h"
#include "zoo/text.h"

namespace zoo::tabular {
namespace {

constexpr std::size_t least_sharing_rows = 5;
constexpr std::size_t most_shown_categories = 12;
constexpr std::size_t most_levels = 24;

/// The rows that have one value.
struct Sharers {
  std::span<const float> features;
  std::size_t rows = 0;
};

double number_behind(const Column& column, float feature, float squeeze) {
  if (column.knots.empty()) return column.centre + (column.scale * unclip(feature, squeeze));
  const double bin = std::clamp<double>(std::floor(feature), 0, static_cast<double>(column.knots.size() - 2));
  const auto left = static_cast<std::size_t>(bin);
  return std::lerp(column.knots[left], column.knots[left + 1], feature - bin);
}

/// As RowEncoder does for a cell that is not empty.
void append_number(const Column& column, double value, float squeeze, std::vector<float>& features) {
  features.push_back(column.knots.empty() ? soft_clip((value - column.centre) * (1 / column.scale), squeeze)
                                          : place_among(column.knots, value));
  if (column.flags_missing) features.push_back(0);
  if (column.edges.empty()) return;
  features.push_back(
      static_cast<float>(std::ranges::upper_bound(column.edges, value) - column.edges.begin() + 1));
}

/// Evenly spaced over all but the outermost of the sorted values.
std::vector<double> round_numbers(std::vector<double> values) {
  double low = values[values.size() / 40];
  double high = values[values.size() - 1 - (values.size() / 40)];
  if (low == high) {  // Nearly all are one value.
    values.erase(std::ranges::unique(values).begin(), values.end());
    low = std::min(low, values[values.size() / 10]);
    high = std::max(high, values[values.size() - 1 - (values.size() / 10)]);
  }
  if (high - low <= 1e-12 * std::abs(high)) return {};
  const bool are_whole = high - low > 0.9 && std::ranges::all_of(values, [&](double value) {
                           return value < low || value > high || std::abs(value - std::round(value)) < 0.01;
                         });
  const double least_step = std::max((high - low) / most_levels, are_whole ? 1.0 : 0.0);
  const double power = std::pow(10, std::floor(std::log10(least_step)));
  double step = 10 * power;
  for (const double factor : {5, 2, 1}) {
    if (factor * power >= least_step) step = factor * power;
  }
  std::vector<double> numbers;
  const std::int64_t last = std::llround(std::floor((high / step) + 0.01));
  for (std::int64_t i = std::llround(std::ceil((low / step) - 0.01)); i <= last; ++i) {
    numbers.push_back(static_cast<double>(i) * step);
  }
  return numbers;
}

/// `days` count from 1970. The names of days and months are English, as in the "C" locale.
std::string spell_day(double days, const char* format) {
  const std::time_t seconds = std::llround(days * 86'400);
  std::tm parts{};
  std::array<char, 64> text{};
  if (gmtime_r(&seconds, &parts) == nullptr) return cat(days);
  return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

/// Empty where the number speaks for itself.
std::string name_of_level(const Column& column, double value, double step) {
  switch (column.part) {
    case DatePart::Trend:
      return spell_day(value, step < 0.99 ? "%Y-%m-%d %H:%M" : "%Y-%m-%d");
    case DatePart::DayOfYear:
      return spell_day(value, "%d %b");
    case DatePart::Weekday:
      return spell_day(value + 3, "%A");  // 1970 began on a Thursday.
    default:
      return column.is_flag ? cat(std::llround(value)) : "";
  }
}

Levels category_levels(const Column& column, std::vector<Sharers> shared) {
  std::erase_if(shared, [](const Sharers& one) { return one.features[0] == 0; });  // Unknown to the model.
  std::ranges::stable_sort(shared, std::greater(), &Sharers::rows);
  shared.resize(std::min(shared.size(), most_shown_categories));
  Levels levels{.is_ordered = false};
  for (const auto& [features, rows] : shared) {
    levels.features.insert(levels.features.end(), features.begin(), features.end());
    levels.x.push_back(static_cast<double>(levels.x.size()));
    levels.names.push_back(column.categories.at(static_cast<std::size_t>(features[0]) - 1));
  }
  return levels;
}

}  // namespace

Levels levels_of(const Schema& schema, const Column& column, std::span<const float> features) {
  std::map<float, Sharers> by_value;
  for (std::size_t first = 0; first < features.size(); first += column.feature_count()) {
    const std::span<const float> own = features.subspan(first, column.feature_count());
    if (column.flags_missing && own[1] != 0) continue;
    ++by_value.try_emplace(own[0], Sharers{own}).first->second.rows;
  }
  std::vector<Sharers> shared;
  std::size_t sharing_rows = 0;
  for (const auto& [feature, sharers] : by_value) {
    if (sharers.rows >= least_sharing_rows) sharing_rows += shared.emplace_back(sharers).rows;
  }
  if (column.is_categorical()) return category_levels(column, shared);
  if (by_value.empty()) return {};

  const float squeeze = squeeze_of(schema);
  std::vector<double> values;
  for (const auto& [feature, sharers] : by_value) {
    values.insert(values.end(), sharers.rows, number_behind(column, feature, squeeze));
  }
  Levels levels{
      .unit = column.unit.empty() && column.notation.symbol != "*" ? column.notation.symbol : column.unit,
      .is_ordered = !column.is_flag && column.part != DatePart::Weekday};
  // Names stand at even distances, so a line over dates needs those.
  const bool needs_even_steps = column.part == DatePart::Trend || column.part == DatePart::DayOfYear;
  if (!needs_even_steps && shared.size() >= 2 && shared.size() <= most_levels &&
      20 * sharing_rows >= 19 * values.size()) {
    for (const Sharers& sharers : shared) {
      levels.features.insert(levels.features.end(), sharers.features.begin(), sharers.features.end());
      const double value = number_behind(column, sharers.features[0], squeeze);
      const bool is_whole = std::abs(value - std::round(value)) < std::min(1e-4 * column.scale, 0.01);
      levels.x.push_back(is_whole ? std::round(value) : value);
    }
  } else {
    levels.x = round_numbers(values);
    for (const double value : levels.x) append_number(column, value, squeeze, levels.features);
  }

  const double step = levels.x.size() > 1 ? levels.x[1] - levels.x[0] : 1;
  for (double& x : levels.x) {
    if (std::string name = name_of_level(column, x, step); !name.empty()) {
      x = static_cast<double>(levels.names.size());
      levels.names.push_back(std::move(name));
    } else if (column.notation.is_percent()) {
      x *= 100;
    }
  }
  return levels;
}

}  // namespace zoo::tabular

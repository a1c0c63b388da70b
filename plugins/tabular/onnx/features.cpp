#include "plugins/tabular/onnx/features.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "plugins/tabular/onnx/categories.h"
#include "plugins/tabular/onnx/operators.h"
#include "plugins/tabular/soft_clip.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::tabular::onnx {
namespace {

constexpr double day_seconds = 86'400;
constexpr int cycle_years = 400;  // After which the calendar repeats.

void refuse_free_text(const Schema& schema) {
  std::vector<std::string> names;
  for (const Column& column : schema.columns) {
    if (column.is_free_text()) names.push_back(quote(column.name));
  }
  if (names.empty()) return;
  throw InputError(
      cat("the model reads ", join(names, ", ", 8),
          " as free text, which ONNX cannot cut into the same words. Train with such a column in "
          "--data.ignore or --data.categorical, or use zoo serve."));
}

std::string describe_input(const Column& column) {
  if (column.part == DatePart::Hour) return "Seconds since midnight, or NaN.";
  if (column.part != DatePart::None) return "Seconds since 1970 in UTC, or NaN.";
  if (column.is_categorical()) return "A category, or an empty string.";
  if (column.notation.is_percent()) return "A fraction, as 0.4 for 40%, or NaN.";
  const std::string& unit = column.unit.empty() ? column.notation.symbol : column.unit;
  if (!unit.empty() && unit != "*") return cat("A number in ", unit, ", or NaN.");
  return column.is_flag ? "1 for yes, 0 for no, or NaN." : "A number, or NaN.";
}

/// By name. The parts of a date share one.
std::map<std::string, Value> add_inputs(Graph& graph, const Schema& schema) {
  std::map<std::string, Value> inputs;
  nlohmann::ordered_json described = nlohmann::ordered_json::array();
  for (const Column& column : schema.columns) {
    if (inputs.contains(column.name)) continue;
    const bool is_text = column.is_categorical() && column.part == DatePart::None;
    const std::string description = describe_input(column);
    inputs[column.name] = graph.add_input(column.name, is_text ? Type::String : Type::Double, description);
    described.push_back({{"name", column.name}, {"description", description}});
    if (is_text) described.back()["categories"] = column.categories;
  }
  graph.add_metadata("inputs", described.dump());
  return inputs;
}

Value as_missing(const Value& values, double marker) {
  return where(is_equal(values, marker), double{NAN}, values);
}

double first_day_of(int year, int month = 1) {
  return static_cast<double>(
      std::chrono::sys_days(std::chrono::year(year) / month / 1).time_since_epoch().count());
}

Value floor_of(const Value& value) {
  return call("Floor", {value});
}

Value modulo(const Value& value, double period) {
  return value - (floor_of(value / period) * period);
}

/// Since the start of the year, or of the month.
Value days_into_period(const Value& days, int period_months) {
  std::vector<double> starts;
  for (int month = 0; month < 12 * cycle_years; month += period_months) {
    starts.push_back(first_day_of(1970 + (month / 12), 1 + (month % 12)));
  }
  const Value day = modulo(days, first_day_of(1970 + cycle_years));
  const Value period = find_bins(day, {std::vector(starts.begin() + 1, starts.end())}, Tie::Above);
  return day - gather(constant(*days.graph, Type::Double, starts), period);
}

/// Only the years that a table may have, which also catches most counts of milliseconds.
Value checked_seconds(Value seconds, const Column& column, const TableFormat& format) {
  for (const std::string& word : format.missing) {
    if (const auto moment = parse_moment(word, column.date_order)) {
      seconds = as_missing(seconds, moment->seconds);
    }
  }
  const Value is_early = is_less(seconds, first_day_of(1000) * day_seconds);
  const Value is_late = is_at_least(seconds, first_day_of(10'000) * day_seconds);
  return checked(seconds, call("Or", {is_early, is_late}),
                 cat(column.name, " must be in seconds, between the years 1000 and 9999"));
}

/// As Moment::part.
Value date_part(const Value& seconds, DatePart part) {
  if (part == DatePart::Hour) return modulo(seconds, day_seconds) / 3600.0;
  Value trend = seconds / day_seconds;
  switch (part) {
    case DatePart::DayOfYear:
      return days_into_period(floor_of(trend), 12);
    case DatePart::DayOfMonth:
      return days_into_period(floor_of(trend), 1) + 1.0;
    case DatePart::Weekday:
      return modulo(floor_of(trend) + 3.0, 7) + 1.0;  // 1970 began on a Thursday.
    case DatePart::Day:
      return floor_of(trend);
    default:
      return trend;
  }
}

Value find_days(const Value& days, const Column& column) {
  std::map<double, std::int64_t> codes;
  for (std::int64_t code = 0; const std::string& day : column.categories) codes[std::stod(day)] = ++code;
  return look_up(days, codes, 0);
}

/// Columns that go through the same operators together, so that a wide table makes no long graph.
struct ColumnBlock {
  std::vector<const Column*> columns;
  std::vector<Value> cells;
  Indices features;  // Each one's first.

  void add(const Column& column, const Value& own, std::int64_t feature) {
    columns.push_back(&column);
    cells.push_back(own);
    features.push_back(feature);
  }

  /// The places in the block of those for which `has` holds.
  template <typename Predicate>
  Indices select(const Predicate& has) const {
    Indices places;
    for (std::int64_t place = 0; place < std::ssize(columns); ++place) {
      if (has(*columns[place])) places.push_back(place);
    }
    return places;
  }
};

class FeatureEncoder {
 public:
  FeatureEncoder(Graph& graph, const Setup& setup)
      : _graph(graph),
        _schema(setup.schema),
        _format{.decimal_mark = DecimalMark::Point, .missing = setup.missing},
        _order(_schema.feature_count()) {}

  Value encode() {
    const std::map<std::string, Value> inputs = add_inputs(_graph, _schema);
    std::map<std::string, Value> dates;
    ColumnBlock numbers;
    ColumnBlock date_parts;
    for (std::int64_t next = 0; const Column& column : _schema.columns) {
      const std::int64_t first =
          std::exchange(next, next + static_cast<std::int64_t>(column.feature_count()));
      const Value& input = inputs.at(column.name);
      if (column.part == DatePart::None) {
        if (column.is_numeric()) numbers.add(column, input, first);
        if (column.is_categorical()) add_code(find_categories(input, column.categories, _format), first);
        continue;
      }
      if (!dates.contains(column.name)) dates[column.name] = checked_seconds(input, column, _format);
      const Value part = date_part(dates.at(column.name), column.part);
      if (column.is_numeric()) date_parts.add(column, part, first);
      if (column.is_categorical()) add_code(find_days(part, column), first);
    }
    if (!numbers.columns.empty()) add_numbers(numbers, checked_numbers(side_by_side(numbers.cells)));
    if (!date_parts.columns.empty()) add_numbers(date_parts, side_by_side(date_parts.cells));
    return columns_at(concat(_pieces, 1), _order);
  }

 private:
  Value checked_numbers(Value values) const {
    for (const std::string& word : _format.missing) {
      const NumericCell marker = TableFormat{.decimal_mark = DecimalMark::Point}.number(word);
      if (marker.kind == NumericCell::Kind::Number) values = as_missing(values, marker.value);
    }
    return checked(values, is_at_least(call("Abs", {values}), 1e100), "a number is infinite or too large");
  }

  void add_piece(const Value& piece, const Indices& features) {
    _pieces.push_back(cast(piece, Type::Float));
    for (const std::int64_t feature : features) _order[feature] = _width++;
  }

  void add_code(const Value& codes, std::int64_t feature) { add_piece(unsqueeze(codes, 1), {feature}); }

  /// `values` is [rows, columns], with NaN where one is missing.
  void add_numbers(const ColumnBlock& block, const Value& values) {
    std::vector<double> centres(block.columns.size());
    std::ranges::transform(block.columns, centres.begin(), &Column::centre);
    const Value is_missing = is_nan(values);
    const Value filled = where(is_missing, centres, values);
    add_scaled(block, filled);
    add_places(block, filled);
    add_flags(block, is_missing);
    add_bins(block, filled, is_missing);
  }

  /// As `soft_clip`, rounding for rounding, since trees split on the result.
  void add_scaled(const ColumnBlock& block, const Value& filled) {
    const Indices places = block.select([](const Column& column) { return column.knots.empty(); });
    if (places.empty()) return;
    std::vector<double> centres;
    std::vector<double> factors;
    Indices features;
    for (const std::int64_t place : places) {
      centres.push_back(block.columns[place]->centre);
      factors.push_back(1 / block.columns[place]->scale);
      features.push_back(block.features[place]);
    }
    const Value scaled = (columns_at(filled, places) - centres) * factors;
    const Value x = cast(at_most(at_least(scaled, -1e18), 1e18), Type::Float);
    add_piece(x / square_root((x * x * double{squeeze_of(_schema)}) + 1.0), features);
  }

  /// As `place_among`.
  void add_places(const ColumnBlock& block, const Value& filled) {
    const Indices places = block.select([](const Column& column) { return !column.knots.empty(); });
    if (places.empty()) return;
    std::vector<std::vector<double>> inner_knots;
    std::vector<double> all_knots;
    Indices first_knots;
    Indices features;
    for (const std::int64_t place : places) {
      const std::vector<double>& knots = block.columns[place]->knots;
      inner_knots.emplace_back(knots.begin() + 1, knots.end() - 1);
      first_knots.push_back(std::ssize(all_knots));
      all_knots.insert(all_knots.end(), knots.begin(), knots.end());
      features.push_back(block.features[place]);
    }
    const Value values = columns_at(filled, places);
    const Value bin = find_bins(values, inner_knots, Tie::Above);
    const Value table = constant(_graph, Type::Double, all_knots);
    const Value start = bin + constant(_graph, first_knots);
    const Value left = gather(table, start);
    const Value right = gather(table, start + 1.0);
    const Value past_left = values - left;
    const Value within = at_most(at_least(past_left / (right - left), -1.0), 2.0);
    add_piece(cast(bin, Type::Double) + within, features);
  }

  void add_flags(const ColumnBlock& block, const Value& is_missing) {
    const Indices places = block.select([](const Column& column) { return column.flags_missing; });
    if (places.empty()) return;
    Indices features;
    features.reserve(places.size());
    for (const std::int64_t place : places) features.push_back(block.features[place] + 1);
    add_piece(columns_at(is_missing, places), features);
  }

  void add_bins(const ColumnBlock& block, const Value& filled, const Value& is_missing) {
    const Indices places = block.select([](const Column& column) { return !column.edges.empty(); });
    if (places.empty()) return;
    std::vector<std::vector<double>> edges;
    Indices features;
    for (const std::int64_t place : places) {
      const Column& column = *block.columns[place];
      edges.push_back(column.edges);
      features.push_back(block.features[place] + static_cast<std::int64_t>(column.feature_count()) - 1);
    }
    const Value codes = find_bins(columns_at(filled, places), edges, Tie::Above) + 1.0;
    add_piece(where(columns_at(is_missing, places), 0.0, codes), features);
  }

  Graph& _graph;
  const Schema& _schema;
  TableFormat _format;
  std::vector<Value> _pieces;  // Each [rows, some features].
  std::int64_t _width = 0;
  Indices _order;  // Each feature's place in the pieces.
};

}  // namespace

Value add_features(Graph& graph, const Setup& setup) {
  refuse_free_text(setup.schema);
  return FeatureEncoder(graph, setup).encode();
}

}  // namespace zoo::tabular::onnx

#include "plugins/tabular/insight/background.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iomanip>
#include <numeric>
#include <string>

#include "zoo/memory.h"
#include "zoo/random.h"

namespace zoo::tabular {
namespace {

std::string spell_moment(double seconds) {
  const std::chrono::sys_seconds moment{std::chrono::seconds(std::llround(seconds))};
  const auto day = std::chrono::floor<std::chrono::days>(moment);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss time(moment - day);
  const auto two = std::setw(2);
  return cat(std::setfill('0'), std::setw(4), static_cast<int>(date.year()), '-', two,
             static_cast<unsigned>(date.month()), '-', two, static_cast<unsigned>(date.day()), 'T', two,
             time.hours().count(), ':', two, time.minutes().count(), ':', two, time.seconds().count());
}

std::string spell_value(const Column& column, double value) {
  if (column.is_categorical()) return column.categories.at(static_cast<std::size_t>(value) - 1);
  if (column.part != DatePart::None) {
    return spell_moment(value * (column.part == DatePart::Hour ? 3600 : 86400));
  }
  const auto digits = std::setprecision(15);
  return column.notation.is_percent() ? cat(digits, 100 * value, '%') : cat(digits, value);
}

/// The cell that this share of training's cells come before, with the missing ones first.
std::string cell_at(const Column& column, double share, Random& random) {
  const Distribution& trained = column.distribution;
  if (trained.rows == 0) return column.is_numeric() ? spell_value(column, column.centre) : "";
  if (share < trained.missing || (!column.is_numeric() && !column.is_categorical())) return "";
  share = (share - trained.missing) / (1 - trained.missing);
  for (std::size_t i = 0; i < trained.values.size(); ++i) {
    share -= trained.share(i);
    const bool is_last =
        i + 1 == trained.values.size() && (column.is_numeric() || i + 1 == column.categories.size());
    if (share < 0 || is_last) return spell_value(column, trained.values[i]);
  }
  if (!column.is_categorical()) return "";
  while (true) {
    const auto rare = static_cast<double>(1 + random.below(column.categories.size()));
    if (std::ranges::count(trained.values, rare) == 0) return spell_value(column, rare);
  }
}

}  // namespace

// They are spelt as cells, so that all the features of a column, such as a date's parts, agree.
std::vector<float> draw_background(const Schema& schema, std::span<const SourceColumn> sources,
                                   const RowEncoder& encoder, std::size_t rows) {
  const std::size_t width = schema.feature_count();
  require_memory(rows * ((width * sizeof(float)) + (sources.size() * sizeof(std::uint32_t))));
  RowFormat format{{.name = "the explanation's background", .decimal_mark = DecimalMark::Point}};
  format.origins.resize(sources.size());
  // A Latin hypercube: each column meets all its quantiles once, in an order of its own.
  Random random({rows});
  std::vector<std::vector<std::uint32_t>> strata;
  for (const SourceColumn& source : sources) {
    format.columns.push_back(source.name);
    std::vector<std::uint32_t>& own = strata.emplace_back(rows);
    std::iota(own.begin(), own.end(), 0);
    random.shuffle(std::span(own));
  }

  const Layout layout(std::move(format), schema.column_names());
  const std::vector<float> goes_by_text(sources.size(), NAN);
  std::vector<float> features(rows * width);
  std::vector<std::string> cells(sources.size());
  RowEncoder::Buffers buffers;
  Notes not_the_users;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t i = 0; i < sources.size(); ++i) {
      cells[i] = cell_at(schema.columns[sources[i].leading],
                         (strata[i][row] + 0.5) / static_cast<double>(rows), random);
    }
    const Record record = packed_record(pack_row(static_cast<std::int64_t>(row) + 1, goes_by_text,
                                                 std::vector<std::string_view>(cells.begin(), cells.end())));
    encoder.split(layout, record, buffers);
    encoder.encode(layout, record, std::span(features).subspan(row * width, width), buffers, not_the_users);
  }
  return features;
}

}  // namespace zoo::tabular

#include "plugins/tabular/insight/survey.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <functional>
#include <string_view>

#include "plugins/tabular/insight/leaks.h"
#include "plugins/tabular/insight/sources.h"
#include "zoo/memory.h"
#include "zoo/parallel.h"
#include "zoo/random.h"

namespace zoo::tabular {
namespace {

constexpr std::size_t surveyed_cells = std::size_t{1} << 20U;
constexpr std::size_t most_surveyed_rows = 10'000;
constexpr std::size_t least_surveyed_rows = 64;
constexpr std::size_t kept_values = 20;
constexpr std::size_t least_rows_of_common = 5;

/// Rows from all over the training tables.
class TrainingSample {
 public:
  TrainingSample(const Inputs& train, const Setup& setup, std::span<const SourceColumn> sources)
      : _setup(setup), _sources(sources), _encoder(setup) {
    std::vector<std::string> wanted = _encoder.labelled_columns();
    if (setup.group) wanted.push_back(*setup.group);
    std::vector<ParsedTable> tables;
    std::size_t all = 0;
    for (const Corpus& corpus : train) all += tables.emplace_back(corpus.at(table_input), setup.table).size();
    const std::size_t count = std::clamp(surveyed_cells / (sources.size() + setup.schema.targets.size()),
                                         least_surveyed_rows, most_surveyed_rows);
    for (const ParsedTable& table : tables) {
      if (table.size() == 0) continue;
      draw(table, Layout(table.format(), wanted), std::min(table.size(), 1 + (count * table.size() / all)));
    }
  }

  /// In the order of the values, with the missing ones last.
  std::vector<SampledCell> sorted_column(std::size_t source) const {
    std::vector<SampledCell> cells;
    cells.reserve(rows.size());
    for (const SampledRow& row : rows) cells.push_back({row.values[source], cells.size()});
    const auto missing = std::ranges::stable_partition(cells, std::not_fn(&SampledCell::is_missing));
    std::ranges::stable_sort(cells.begin(), missing.begin(), {}, &SampledCell::value);
    return cells;
  }

  std::vector<SampledRow> rows;

 private:
  void draw(const ParsedTable& table, const Layout& layout, std::size_t count) {
    require_memory(count * (sizeof(SampledRow) + (_sources.size() * sizeof(double))));
    std::vector<std::optional<SampledRow>> drawn(count);
    parallel_parts(count, part_count(count, 64), [&](std::size_t, std::size_t begin, std::size_t end) {
      RowEncoder::Buffers buffers;
      std::vector<float> features(_setup.schema.feature_count());
      for (std::size_t i = begin; i < end; ++i) {
        // Anywhere in its stretch, since a file may repeat with any period.
        const std::size_t first = table.size() * i / count;
        const Record record = table.read(first + Random({i}).below((table.size() * (i + 1) / count) - first));
        if (!table.totals().contains(record.line)) drawn[i] = read(layout, record, features, buffers);
      }
    });
    for (std::optional<SampledRow>& row : drawn) {
      if (row) rows.push_back(*std::move(row));
    }
  }

  std::optional<SampledRow> read(const Layout& layout, const Record& record, std::span<float> features,
                                 RowEncoder::Buffers& buffers) const {
    const Schema& schema = _setup.schema;
    SampledRow row{std::vector<double>(_sources.size()), std::vector<float>(schema.targets.size())};
    Notes said_in_loading;
    try {
      _encoder.split(layout, record, buffers);
      if (!_encoder.encode_targets(layout, record, buffers, row.targets, said_in_loading)) {
        return std::nullopt;
      }
      encode_with_values(schema, _sources, _encoder, layout, record, features, buffers, said_in_loading,
                         row.values);
    } catch (const InputError&) {
      return std::nullopt;  // Loading names the first bad cell, which this need not be.
    }
    if (schema.has_classes() && std::ranges::count(row.targets, RowEncoder::unknown_label) > 0) {
      return std::nullopt;
    }
    row.subject = std::hash<std::string_view>()(
        _setup.group
            ? buffers.cells.text[layout.positions.back()]
            : std::string_view(reinterpret_cast<const char*>(features.data()), features.size_bytes()));
    return row;
  }

  const Setup& _setup;
  std::span<const SourceColumn> _sources;
  RowEncoder _encoder;
};

double rounded_share(std::size_t part, std::size_t whole) {
  return std::round(1e4 * static_cast<double>(part) / static_cast<double>(whole)) / 1e4;
}

/// As the file had it: 0.1, and not the nearest float.
double without_float_noise(const Column& column, double value) {
  if (column.part != DatePart::None) return value;
  const double more_digits =
      is_far_from_zero(column.centre, column.scale) ? std::log10(std::abs(column.centre) / column.scale) : 0;
  std::array<char, 32> text{};
  const auto end = std::to_chars(text.begin(), text.end(), value, std::chars_format::general,
                                 std::min(7 + static_cast<int>(more_digits), 17));
  std::from_chars(text.data(), end.ptr, value);
  return value;
}

Distribution distribution_of(const Column& column, std::span<const SampledCell> sorted) {
  const std::span<const SampledCell> present = present_cells(sorted);
  Distribution distribution{std::ssize(sorted), rounded_share(sorted.size() - present.size(), sorted.size())};
  if (!column.is_categorical() && !column.is_numeric()) return distribution;

  std::vector<std::span<const SampledCell>> levels = levels_of(present);
  if (column.is_categorical()) {
    // The rarest would owe their place to chance.
    std::erase_if(levels, [&](const auto& level) {
      return level[0].value == 0 ||
             (column.categories.size() > kept_values && level.size() < least_rows_of_common);
    });
    std::ranges::stable_sort(levels, std::greater(), [](const auto& level) { return level.size(); });
    levels.resize(std::min(levels.size(), kept_values));
    std::ranges::sort(levels, {}, [](const auto& level) { return level[0].value; });
  }
  if (levels.size() <= kept_values) {
    for (const auto& level : levels) {
      distribution.values.push_back(without_float_noise(column, level[0].value));
      distribution.shares.push_back(rounded_share(level.size(), present.size()));
    }
    return distribution;
  }
  for (std::size_t i = 0; i < kept_values; ++i) {
    const std::size_t middle = ((2 * i) + 1) * present.size() / (2 * kept_values);
    distribution.values.push_back(without_float_noise(column, present[middle].value));
  }
  return distribution;
}

}  // namespace

Schema survey_table(const Context& context, const Inputs& train, Schema schema) {
  if (!is_training(context.settings)) return schema;
  for (Column& column : schema.columns) column.distribution = {};  // A starting model's.
  const Setup setup(context, schema);
  const std::vector<SourceColumn> sources = source_columns(schema);
  const TrainingSample sample(train, setup, sources);
  if (sample.rows.empty()) return schema;

  const LeakFinder finder(setup, sample.rows);
  std::vector<std::optional<Leak>> leaks(sources.size());
  parallel_parts(sources.size(), part_count(sources.size(), 4),
                 [&](std::size_t, std::size_t begin, std::size_t end) {
                   for (std::size_t i = begin; i < end; ++i) {
                     Column& column = schema.columns[sources[i].leading];
                     const std::vector<SampledCell> sorted = sample.sorted_column(i);
                     column.distribution = distribution_of(column, sorted);
                     leaks[i] = finder.find(column, sorted);
                   }
                 });
  warn_of_leaks(leaks, context.settings);
  return schema;
}

}  // namespace zoo::tabular

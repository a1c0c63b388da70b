#include "plugins/tabular/insight/sources.h"

#include <cmath>
#include <string_view>
#include <tuple>
#include <unordered_map>

#include "plugins/tabular/cells/values.h"

namespace zoo::tabular {
namespace {

auto leading_rank(const Column& column) {
  return std::tuple(column.distribution.rows > 0, column.part == DatePart::Trend,
                    column.part == DatePart::Hour, column.is_numeric(), column.is_categorical());
}

}  // namespace

std::vector<SourceColumn> source_columns(const Schema& schema) {
  std::vector<SourceColumn> sources;
  std::unordered_map<std::string_view, std::size_t> places;
  for (std::size_t index = 0, feature = 0; const Column& column : schema.columns) {
    const auto [place, is_new] = places.try_emplace(column.name, sources.size());
    if (is_new) sources.push_back({column.name});
    SourceColumn& source = sources[place->second];
    source.features.push_back({feature, column.feature_count()});
    if (is_new || leading_rank(column) > leading_rank(schema.columns[source.leading])) {
      source.leading = index;
      source.leading_feature = feature;
    }
    feature += column.feature_count();
    ++index;
  }
  return sources;
}

void encode_with_values(const Schema& schema, std::span<const SourceColumn> sources,
                        const RowEncoder& encoder, const Layout& layout, const Record& record,
                        std::span<float> features, RowEncoder::Buffers& buffers, Notes& notes,
                        std::span<double> values) {
  // Encoding fills the missing numbers in.
  for (std::size_t i = 0; i < sources.size(); ++i) values[i] = buffers.values[sources[i].leading];
  encoder.encode(layout, record, features, buffers, notes);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const Column& column = schema.columns[sources[i].leading];
    if (!column.is_as_written() && !std::isnan(values[i])) continue;
    const std::string_view cell = buffers.cells.text[layout.positions[sources[i].leading]];
    if (column.is_numeric()) {
      const NumericCell number = read_value(column, cell, layout.format);
      values[i] = number.is_usable() ? number.value : NAN;
    } else {
      const float category = column.is_categorical() ? features[sources[i].leading_feature] : 0;
      values[i] = category == 0 && cell.empty() ? NAN : category;
    }
  }
}

}  // namespace zoo::tabular

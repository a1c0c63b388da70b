#include "plugins/tabular/insight/row_hasher.h"

#include <cmath>
#include <functional>
#include <string_view>

namespace zoo::tabular {

RowHasher::RowHasher(const Schema& schema) {
  for (std::size_t index = 0, feature = 0; const Column& column : schema.columns) {
    if (!column.is_as_written()) {
      // A power of ten, so that a number with fewer decimals lies on a step and not between two.
      const double steps = std::pow(10, std::floor(6 - std::log10(column.scale)));
      _numbers.push_back({index, feature, steps, std::rint(column.centre * steps)});
    }
    feature += column.feature_count();
    ++index;
  }
}

std::uint64_t RowHasher::operator()(std::span<const float> features, std::span<const double> values) const {
  std::vector<float> rounded(features.begin(), features.end());
  for (const auto& [column, feature, steps_per_unit, centre_in_steps] : _numbers) {
    rounded[feature] = static_cast<float>(std::rint(values[column] * steps_per_unit) - centre_in_steps);
  }
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(rounded.data()), rounded.size() * sizeof(float)});
}

}  // namespace zoo::tabular

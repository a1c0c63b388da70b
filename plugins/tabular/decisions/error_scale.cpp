#include "plugins/tabular/decisions/error_scale.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>

namespace zoo::tabular {
namespace {

constexpr std::size_t most_category_bins = 32;
constexpr std::size_t most_number_bins = 16;
constexpr std::size_t sorted_values = 1000;
constexpr std::size_t most_scale_rounds = 8;
constexpr std::size_t shortlisted_columns = 16;
constexpr double least_effect = 0.1;

std::vector<double> commonest_categories(std::span<const float> values) {
  std::map<float, std::size_t> counts;
  for (const float value : values) ++counts[value];
  std::vector<double> common;
  for (const auto& [value, count] : counts) {
    if (count >= 5) common.push_back(value);
  }
  std::ranges::stable_sort(common, std::greater(),
                           [&](double value) { return counts[static_cast<float>(value)]; });
  common.resize(std::min(common.size(), most_category_bins - 1));
  std::ranges::sort(common);
  return common;
}

/// No edge lies on a value that occurs, or half-way between two, where rounding would decide a row's bin.
std::vector<double> quantile_edges(std::span<const float> values) {
  std::vector<double> sorted;
  const std::size_t step = 1 + (values.size() / sorted_values);
  for (std::size_t row = 0; row < values.size(); row += step) sorted.push_back(values[row]);
  std::ranges::sort(sorted);
  const auto count = std::clamp<std::size_t>(std::lround(std::sqrt(values.size()) / 3), 2, most_number_bins);
  constexpr double rounding = 1e-4;
  std::vector<double> edges;
  for (std::size_t i = 1; i < count && !sorted.empty(); ++i) {
    const double quantile = sorted[i * sorted.size() / count];
    auto above = std::ranges::upper_bound(sorted, quantile + rounding);
    if (above == sorted.end()) above = std::ranges::lower_bound(sorted, quantile - rounding);
    if (above == sorted.begin()) continue;
    const double edge = std::lerp(above[-1], above[0], 0.382);
    if (edges.empty() || edge > edges.back()) edges.push_back(edge);
  }
  return edges;
}

/// What a column's bins say of some positive sizes.
struct BinEffects {
  std::size_t column = 0;
  double evidence = -INFINITY;  // Above 0 if chance would hardly give so much, in any of the columns.
  std::vector<double> means;
};

/// An analysis of variance. Each bin's mean is drawn towards that of all, the more so the fewer rows it has.
BinEffects effects_of(std::span<const BinnedColumn> columns, std::size_t index, std::span<const double> sizes,
                      std::span<const std::uint32_t> rows) {
  const BinnedColumn& column = columns[index];
  std::vector<double> counts(column.bins.count());
  std::vector<double> sums(counts.size());
  double squares = 0;
  for (const std::uint32_t row : rows) {
    counts[column.rows[row]] += 1;
    sums[column.rows[row]] += sizes[row];
    squares += sizes[row] * sizes[row];
  }
  const auto all = static_cast<double>(rows.size());
  const double mean = std::reduce(sums.begin(), sums.end()) / all;
  double between = 0;
  double freedom = -1;
  double spread_rows = all;
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    if (counts[bin] == 0) continue;
    between += counts[bin] * std::pow((sums[bin] / counts[bin]) - mean, 2);
    freedom += 1;
    spread_rows -= counts[bin] * counts[bin] / all;
  }
  if (freedom < 1 || all < 5 * (freedom + 1) || mean == 0) return {index};

  const double noise =
      std::max((squares - (all * mean * mean) - between) / (all - freedom - 1), 1e-6 * mean * mean);
  const double signal = std::max((between - (freedom * noise)) / spread_rows, 0.0);
  // A bound on the tail of a chi-squared, which rises with the number of columns that are tried.
  const double surprise = std::log(1 + static_cast<double>(columns.size())) / 2;
  BinEffects effects{index,
                     (between / noise) - freedom - (2 * std::sqrt(freedom * surprise)) - (2 * surprise)};
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    const double shift = signal * (sums[bin] - (counts[bin] * mean)) / ((counts[bin] * signal) + noise);
    effects.means.push_back(std::max(mean + shift, least_effect * mean));
  }
  return effects;
}

void add_effects(FittedScale& scale, const BinnedColumn& column, const std::vector<double>& means) {
  auto term = std::ranges::find(scale.terms, column.bins.feature,
                                [](const ScaleTerm& one) { return one.bins.feature; });
  if (term == scale.terms.end()) {
    term = scale.terms.insert(term, {column.bins, std::vector<double>(means.size(), 1)});
  }
  for (std::size_t bin = 0; bin < means.size(); ++bin) term->factors[bin] *= means[bin] * means[bin];
  for (std::size_t row = 0; row < column.rows.size(); ++row) {
    scale.of_rows[row] *= means[column.rows[row]] * means[column.rows[row]];
  }
}

}  // namespace

std::size_t Bins::of(double value) const {
  const auto cut = std::ranges::lower_bound(cuts, value);
  return is_categorical && cut != cuts.end() && *cut != value ? cuts.size() : cut - cuts.begin();
}

BinnedColumn::BinnedColumn(std::int64_t feature, bool is_categorical, std::span<const float> values)
    : bins{feature, is_categorical, is_categorical ? commonest_categories(values) : quantile_edges(values)},
      rows(values.size()) {
  std::ranges::transform(values, rows.begin(),
                         [&](float value) { return static_cast<std::uint8_t>(bins.of(value)); });
}

double scale_of_row(const ErrorScale& scale, std::span<const float> features, double prediction) {
  double product = 1;
  for (const auto& [bins, factors] : scale) {
    product *= factors[bins.of(bins.feature == Bins::of_prediction ? prediction : features[bins.feature])];
  }
  return product;
}

FittedScale fit_error_scale(std::span<const BinnedColumn> columns, std::span<const double> errors,
                            std::span<const std::uint32_t> rows) {
  FittedScale scale{.of_rows = std::vector<double>(errors.size(), 1)};
  // The roots of the errors, so that a few large ones do not decide; later, what the terms leave of them.
  std::vector<double> sizes(errors.size());
  std::ranges::transform(errors, sizes.begin(), [](double error) { return std::sqrt(std::abs(error)); });
  const double typical = std::reduce(sizes.begin(), sizes.end()) / static_cast<double>(sizes.size());
  if (rows.empty() || typical == 0) return scale;
  for (double& size : sizes) size /= typical;

  std::vector<BinEffects> candidates(columns.size());
  for (std::size_t i = 0; i < candidates.size(); ++i) candidates[i].column = i;
  for (std::size_t round = 0; round < most_scale_rounds; ++round) {
    for (BinEffects& one : candidates) one = effects_of(columns, one.column, sizes, rows);
    std::ranges::stable_sort(candidates, std::greater(), &BinEffects::evidence);
    candidates.resize(std::min(candidates.size(), shortlisted_columns));
    const BinEffects& best = candidates.front();
    if (best.evidence <= 0) break;
    const BinnedColumn& column = columns[best.column];
    add_effects(scale, column, best.means);
    for (const std::uint32_t row : rows) sizes[row] /= best.means[column.rows[row]];
  }
  return scale;
}

}  // namespace zoo::tabular

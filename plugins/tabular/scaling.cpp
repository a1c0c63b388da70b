#include "plugins/tabular/scaling.h"

#include <algorithm>
#include <numeric>

namespace zoo::tabular {
namespace {

/// Edges between the sample's values, so that each bin holds enough rows to learn from.
std::vector<double> bin_edges(const std::vector<double>& sample) {
  constexpr std::size_t max_bins = 128;
  const auto commonest = std::ranges::equal_range(sample, sample[sample.size() / 2]).size();
  const std::size_t least_rows = std::max<std::size_t>((sample.size() - commonest) / max_bins, 5);
  std::vector<double> edges;
  for (std::size_t first = 0, i = 1; i + least_rows <= sample.size(); ++i) {
    // A value that fills a bin alone gets its own, however few came before it.
    const bool is_frequent = sample[i] == sample[i + least_rows - 1];
    if (sample[i] == sample[i - 1] || (i - first < least_rows && !is_frequent)) continue;
    edges.push_back(std::midpoint(sample[i - 1], sample[i]));
    first = i;
  }
  return edges;
}

/// Every value, if they are not many more than the bins; else quantiles, in which no value counts for more
/// than one bin. None for a column of two values, which a line fits.
std::vector<double> find_knots(const std::vector<double>& sample, std::size_t bins) {
  const std::size_t most_copies = std::max<std::size_t>(sample.size() / bins / 4, 1);
  std::vector<double> thinned;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    if (i < most_copies || sample[i] != sample[i - most_copies]) thinned.push_back(sample[i]);
  }
  std::vector<double> knots;
  std::ranges::unique_copy(thinned, std::back_inserter(knots));
  if (knots.size() > 3 * bins) {
    knots.resize(bins + 1);
    for (std::size_t i = 0; i <= bins; ++i) knots[i] = thinned[i * (thinned.size() - 1) / bins];
    knots.erase(std::ranges::unique(knots).begin(), knots.end());
  }
  return knots.size() > 2 ? knots : std::vector<double>();
}

}  // namespace

void fit_scale(Column& column, const Profile& profile, std::optional<std::int64_t> bins) {
  // The median and the spread of the middle half, which outliers cannot move. Where most cells are equal, as
  // in a column of flags, the standard deviation stands in.
  constexpr double quartiles_of_normal = 1.349;
  const double spread = (profile.quantile(0.75) - profile.quantile(0.25)) / quartiles_of_normal;
  column.centre = profile.quantile(0.5);
  column.scale = spread > 0 ? spread : profile.deviation();
  if (column.scale < 1e-30) column.scale = 1;
  column.flags_missing = profile.missing + profile.texts > 0;
  column.is_flag = profile.is_whole && profile.least >= 0 && profile.greatest <= 1;
  if (bins) {
    column.knots = find_knots(profile.sample, *bins);
    return;
  }
  // In a column that is mostly one value, such as 0, no one scale keeps the many other values apart.
  if (spread == 0 && profile.distinct.size() > Profile::few && !profile.sample.empty()) {
    column.edges = bin_edges(profile.sample);
  }
}

}  // namespace zoo::tabular

#include "plugins/tabular/decisions/conformal.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "zoo/random.h"

namespace zoo::tabular {
namespace {

constexpr std::size_t scale_folds = 5;

/// The levels that are stored, in thousandths: every fifth, and from 0.99 on all.
std::int64_t stored_level_from(std::int64_t thousandths) {
  return thousandths > 990 ? thousandths : std::max<std::int64_t>((thousandths + 4) / 5 * 5, 5);
}

std::int64_t stored_level_for(double level) {
  return stored_level_from(std::llround(std::ceil((1000 * level) - 1e-6)));
}

/// By group, unless the groups are too few for that.
std::vector<std::size_t> folds_of_rows(std::span<const std::uint64_t> groups) {
  std::vector<std::size_t> folds(groups.size());
  std::array<std::size_t, scale_folds> sizes{};
  for (std::size_t row = 0; row < groups.size(); ++row) {
    folds[row] = Random({scale_folds, groups[row]}).below(scale_folds);
    ++sizes.at(folds[row]);
  }
  if (2 * std::ranges::max(sizes) <= groups.size()) return folds;
  for (std::size_t row = 0; row < groups.size(); ++row) folds[row] = row % scale_folds;
  return folds;
}

/// Each error divided by a scale that was fitted without it, as a new row's will be.
std::vector<double> conformity_scores(std::span<const BinnedColumn> columns, std::span<const double> errors,
                                      const std::vector<std::size_t>& folds) {
  std::vector<double> scores(errors.size());
  for (std::size_t fold = 0; fold < scale_folds; ++fold) {
    std::vector<std::uint32_t> others;
    for (std::uint32_t row = 0; row < errors.size(); ++row) {
      if (folds[row] != fold) others.push_back(row);
    }
    const std::vector<double> scales = fit_error_scale(columns, errors, others).of_rows;
    for (std::size_t row = 0; row < errors.size(); ++row) {
      if (folds[row] == fold) scores[row] = errors[row] / scales[row];
    }
  }
  return scores;
}

}  // namespace

std::optional<Reach> Intervals::reach_for(double level) const {
  const auto found = std::ranges::lower_bound(reaches, level - 1e-9, {}, &Reach::level);
  return found == reaches.end() ? std::nullopt : std::optional(*found);
}

std::int64_t rows_needed_for(double level) {
  return 1999 / (1000 - stored_level_for(level));
}

Intervals fit_intervals(std::span<const BinnedColumn> columns, std::span<const double> errors,
                        std::span<const std::uint64_t> groups) {
  std::vector<std::uint32_t> rows(errors.size());
  std::iota(rows.begin(), rows.end(), 0);
  Intervals intervals{fit_error_scale(columns, errors, rows).terms};
  std::vector<double> scores = conformity_scores(columns, errors, folds_of_rows(groups));
  std::ranges::sort(scores);

  // n scores leave n + 1 gaps, and a new one falls into each with the same chance. Those at the ends are
  // given up, at least one on either side.
  const std::int64_t count = std::ssize(scores);
  for (std::int64_t level = stored_level_from(1); level < 1000; level = stored_level_from(level + 1)) {
    const std::int64_t gaps = (count + 1) * (1000 - level) / 1000;
    if (gaps < 2) break;
    intervals.reaches.push_back(
        {static_cast<double>(level) / 1000, scores[(gaps / 2) - 1], scores[count - ((gaps + 1) / 2)]});
  }
  return intervals;
}

}  // namespace zoo::tabular

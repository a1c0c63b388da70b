#include "plugins/tabular/trees/target_scores.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

namespace zoo::tabular {
namespace {

using Vector = std::vector<double>;

constexpr int most_iterations = 15;

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

double score_of(std::span<const TokenRows::Entry> row, const Vector& weights) {
  double score = 0;
  for (const auto& [token, weight] : row) score += weight * weights[token];
  return score;
}

/// Conjugate gradients, scaled by the diagonal, with which a category takes one iteration.
Vector solve_ridge(const TokenRows& rows, std::span<const std::size_t> used, std::size_t tokens,
                   std::span<const float> labels, double penalty) {
  Vector residual(tokens);
  Vector diagonal(tokens, penalty);
  for (const std::size_t row : used) {
    for (const auto& [token, weight] : rows[row]) {
      residual[token] += weight * labels[row];
      diagonal[token] += weight * weight;
    }
  }
  Vector solution(tokens);
  Vector direction(tokens);
  Vector scaled(tokens);
  Vector image(tokens);
  double first_size = 0;
  double last_size = 1;
  for (int iteration = 0; iteration < most_iterations; ++iteration) {
    std::ranges::transform(residual, diagonal, scaled.begin(), std::divides());
    const double size = dot(residual, scaled);
    if (iteration == 0) first_size = size;
    if (size <= 1e-5 * first_size) break;
    for (std::size_t i = 0; i < tokens; ++i) {
      direction[i] = scaled[i] + (size / last_size * direction[i]);
      image[i] = penalty * direction[i];
    }
    for (const std::size_t row : used) {
      const double score = score_of(rows[row], direction);
      for (const auto& [token, weight] : rows[row]) image[token] += weight * score;
    }
    const double step = size / dot(direction, image);
    for (std::size_t i = 0; i < tokens; ++i) {
      solution[i] += step * direction[i];
      residual[i] -= step * image[i];
    }
    last_size = size;
  }
  return solution;
}

}  // namespace

TargetScores fit_target_scores(const TokenRows& rows, std::size_t tokens, std::span<const float> labels,
                               std::span<const std::uint8_t> parts, double penalty) {
  const auto solve_without = [&](int part) {
    std::vector<std::size_t> used;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (std::cmp_not_equal(parts[row], part)) used.push_back(row);
    }
    return solve_ridge(rows, used, tokens, labels, penalty);
  };
  const Vector whole = solve_without(-1);
  TargetScores scores{{whole.begin(), whole.end()}, std::vector<float>(rows.size())};
  for (int part = 0, last = std::ranges::max(parts); part <= last; ++part) {
    const Vector weights = solve_without(part);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (std::cmp_equal(parts[row], part)) {
        scores.by_row[row] = static_cast<float>(score_of(rows[row], weights));
      }
    }
  }
  return scores;
}

}  // namespace zoo::tabular

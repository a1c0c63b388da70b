#include "plugins/tabular/decisions/temperature.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "zoo/memory.h"

namespace zoo::tabular {
namespace {

/// As if the logarithm of the temperature were known beforehand to be 0, give or take 0.2.
constexpr double prior_precision = 25;

/// The first two derivatives of a loss.
struct Slope {
  double first = 0;
  double second = 0;
};

/// Of one row's log loss, in the inverse of the temperature.
Slope slope_of_row(std::span<const float> logs, std::size_t label, double sharpness) {
  const double greatest = std::ranges::max(logs);
  double sum = 0;
  double mean = 0;
  double square = 0;
  for (const double log : logs) {
    const double share = std::exp(sharpness * (log - greatest));
    sum += share;
    mean += share * log;
    square += share * log * log;
  }
  mean /= sum;
  return {mean - logs[label], (square / sum) - (mean * mean)};
}

}  // namespace

double fit_temperature(std::span<const double> probabilities, std::span<const double> labels,
                       std::span<const double> class_weights) {
  const auto weight_of = [&](double label) {
    return class_weights.empty() ? 1 : class_weights[static_cast<std::size_t>(label)];
  };
  double total_weight = 0;
  for (const double label : labels) total_weight += weight_of(label);
  if (total_weight == 0) return 1;

  const std::size_t classes = probabilities.size() / labels.size();
  require_memory(probabilities.size() * sizeof(float));
  std::vector<float> logs(probabilities.size());
  std::ranges::transform(probabilities, logs.begin(), [](double probability) {
    return static_cast<float>(std::log(std::max(probability, least_probability)));
  });

  // The loss is convex in the sharpness s, and so is the prior's s + 1 / s. Newton's steps stay in a bracket.
  double sharpness = 1;
  double low = 0.01;
  double high = 100;
  for (int round = 0; round < 50; ++round) {
    Slope total{prior_precision / 2 * (1 - std::pow(sharpness, -2)),
                prior_precision * std::pow(sharpness, -3)};
    for (std::size_t row = 0; row < labels.size(); ++row) {
      const Slope own = slope_of_row(std::span(logs).subspan(row * classes, classes),
                                     static_cast<std::size_t>(labels[row]), sharpness);
      const double weight = weight_of(labels[row]) * static_cast<double>(labels.size()) / total_weight;
      total = {total.first + (weight * own.first), total.second + (weight * own.second)};
    }
    (total.first > 0 ? high : low) = sharpness;
    const double next = sharpness - (total.first / total.second);
    if (std::abs(next - sharpness) < 1e-5) break;
    sharpness = next > low && next < high ? next : std::sqrt(low * high);
  }
  return 1 / sharpness;
}

}  // namespace zoo::tabular

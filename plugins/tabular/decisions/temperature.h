#pragma once

#include <span>

namespace zoo::tabular {

/// What a probability of 0 counts as, where its logarithm is needed.
inline constexpr double least_probability = 1e-38;

/// The divisor of log probabilities that gives the least log loss, drawn towards 1 if the rows are few.
/// `probabilities` is [rows, classes], and `class_weights` may be empty.
double fit_temperature(std::span<const double> probabilities, std::span<const double> labels,
                       std::span<const double> class_weights);

}  // namespace zoo::tabular

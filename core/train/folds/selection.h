#pragma once

#include <functional>
#include <span>
#include <vector>

#include "zoo/task.h"

namespace zoo {

/// The weighted mean of the models' outputs. What they agree on, such as the labels, stays exactly as it is.
NamedTensors mean_of_outputs(std::span<const NamedTensors> outputs, std::span<const double> weights);

/// Greedy selection with replacement (Caruana and others, 2004): each round adds the model that lowers the
/// error of the mean most. Returns weights that add up to 1.
std::vector<double> select_ensemble(std::span<const NamedTensors> outputs,
                                    const std::function<double(const NamedTensors&)>& error_of);

}  // namespace zoo

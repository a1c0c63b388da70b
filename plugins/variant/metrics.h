#pragma once

#include "zoo/metric.h"

namespace zoo::variant {

/// DeepVariant's, under its names, over the outputs "copies" [rows] and "probabilities" [rows, 3].
std::vector<MetricSpec> genotype_metrics();

}  // namespace zoo::variant

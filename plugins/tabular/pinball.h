#pragma once

#include "zoo/metric.h"

namespace zoo::tabular {

/// The quantile loss in the target's units, for the output `level`.
MetricSpec pinball_metric();

}  // namespace zoo::tabular

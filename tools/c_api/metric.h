#pragma once

#include "zoo/c_api.h"
#include "zoo/metric.h"

namespace zoo::c_api {

/// Throws an InputError if a member is missing.
MetricSpec import_metric(const zoo_metric& metric);

}  // namespace zoo::c_api

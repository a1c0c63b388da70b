#pragma once

#include "core/device/workload.h"
#include "core/model/open_model.h"

namespace zoo::api {

/// Of training it.
Workload workload_of(const Recipe& recipe);

/// Of running it on its recipe's `input.*`, or on requests if that has none.
Workload workload_of(const SavedModel& saved);

}  // namespace zoo::api

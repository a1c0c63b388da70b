#pragma once

#include "core/base/json.h"
#include "tools/api/models.h"
#include "zoo/predictor.h"

namespace zoo::api {

/// What `zoo info` shows.
struct Description {
  Json json;
  Schemas schemas;
  Recipe recipe;
  std::optional<Checkpoint> checkpoint;  ///< None for a registered name.
};

/// Of a registered name, or of a MODEL, whose checksums it verifies.
Description describe(const Runtime& runtime, const std::string& name);

/// Always of a MODEL, also for a registered name that comes with weights.
Description describe_model(const Runtime& runtime, const ModelRequest& request);

/// The JSON of a MODEL whose schemas are known.
Json describe(const SavedModel& saved, const Schemas& schemas);

}  // namespace zoo::api

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/device/device.h"
#include "core/model/model.h"
#include "core/model/resolve.h"
#include "tools/api/runtime.h"

namespace zoo::api {

/// A MODEL, with what a caller says of it.
struct ModelRequest {
  std::string model;
  std::vector<Assignments> settings;  ///< Weakest first.
  std::vector<std::string> ensemble;
  Problems problems;                       ///< The caller's own, to be thrown together with those found here.
  const Extensions* extensions = nullptr;  ///< In place of the catalogue's, to add the caller's metrics.
};

/// Fetches and imports it if need be.
Checkpoint find_checkpoint(const Runtime& runtime, const ModelRequest& request);

/// The same, with its saved settings under the request's. It loads no weights.
SavedModel find_model(const Runtime& runtime, const ModelRequest& request, Use use);

/// Puts its run-time flags into force for this session, and loads it, frozen.
std::shared_ptr<const Model> load_model(Runtime& runtime, const SavedModel& saved);

/// While it lives, this thread's session computes where the model is, and without gradients.
class ModelScope {
 public:
  explicit ModelScope(const Model& model);

 private:
  at::NoGradGuard _no_gradients;
  std::optional<PrecisionScope> _precision;
};

}  // namespace zoo::api

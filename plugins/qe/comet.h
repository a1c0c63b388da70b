#pragma once

#include <memory>

#include "zoo/importer.h"

// Unbabel's COMET models that need no reference.

namespace zoo::qe {

/// The asset that describes the head.
inline constexpr const char* comet_file = "comet.json";

/// A folder with hparams.yaml and a checkpoint of Lightning's.
ImportedModel import_comet(ForeignModel& model);

Assets prepare_comet(const Assets* inherited);
std::unique_ptr<Task> make_comet_task(const Context& context, const Assets& assets);

}  // namespace zoo::qe

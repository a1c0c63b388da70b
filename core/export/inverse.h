#pragma once

// An importer run backwards. Each value that it keeps is one of the source's times a constant, so autograd
// tells which and by how much, and the importer's own list of names serves both directions.

#include <string>
#include <vector>

#include "core/import/sources.h"

namespace zoo {

struct InvertedModel {
  NamedTensors tensors;  ///< All of the source's, with floats as float32.
  /// Of the network's tensors, those that importing `tensors` does not give back.
  std::vector<std::string> lost;
};

/// The tensors that `source` would need for `importer` to make `wanted` of them.
InvertedModel invert_import(const Importer& importer, ModelSource& source, const Components& components,
                            const NamedTensors& wanted);

/// What the importer makes of the source beside its tensors. `files` receives those that it reads.
ImportedModel describe_import(const Importer& importer, ModelSource& source, const Components& components,
                              Assets& files);

}  // namespace zoo

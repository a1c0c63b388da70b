#pragma once

#include "core/model/model.h"
#include "core/train/data.h"
#include "core/train/progress.h"

namespace zoo {

/// The examples that a saved model was validated on, in a random order. Throws an InputError if they are
/// gone, or if its run's `progress`, which may be null, shows that they have changed.
Subset stored_validation_data(const Model& model, const Progress* progress);
/// The same for all that it was trained on.
Subset stored_training_data(const Model& model, const Progress& progress);

}  // namespace zoo

#pragma once

#include <functional>

#include "core/model/model.h"
#include "core/train/data.h"
#include "core/train/run_folder.h"

namespace zoo {

/// The task's outputs for these examples, in their order, and its texts if asked. An output that has no row
/// for each example, such as a loss for each token, is left out. No other rank takes part. Throws Cancelled
/// if the session is.
HeldOut predict_held_out(Task& task, const Subset& data, std::size_t batch_size, bool with_texts);

/// What Task::finish gives, under the names that a checkpoint has for it.
Assets finishing_assets(const Task& task, const std::function<const HeldOut&()>& held_out);

/// Writes a finished run's best/ again, with what its task learns of some of `valid`. If that needs the
/// weights of best/, the model has those of last/ afterwards. All ranks call it. False if it was cancelled.
bool finish_best(const Model& model, const RunFolder& folder, const Subset& valid);

}  // namespace zoo

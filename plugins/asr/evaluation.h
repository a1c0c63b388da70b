#pragma once

#include <span>
#include <string>
#include <vector>

#include "plugins/asr/listening.h"
#include "zoo/task.h"

namespace zoo::asr {

/// Throws an InputError unless some utterance has a loss, for training to watch.
void require_loss(const Dataset& dataset);

/// The text that `zoo predict` would write for each recording. `heard` is empty, or holds what the model
/// makes of each sequence of the batch's features.
std::vector<std::string> transcribe_batch(const Batch& batch, const Listener& listener,
                                          std::span<const Recognition> heard = {});

}  // namespace zoo::asr

#pragma once

#include <memory>

#include "plugins/asr/listening.h"
#include "zoo/predictor.h"

namespace zoo::asr {

/// Its items are LivePieces. What is heard next depends on what the model has just said, so it runs the model
/// itself. It refers to the listener.
std::unique_ptr<ItemReader> open_live(const InputFile& input, const Listener& listener,
                                      const Settings& settings);

}  // namespace zoo::asr

#pragma once

#include <memory>

#include "plugins/asr/listening.h"
#include "plugins/asr/live/events.h"
#include "plugins/asr/live/settings.h"
#include "zoo/predictor.h"

namespace zoo::asr {

/// Reads its one input as raw samples while they arrive, and writes words as they become final. It has its
/// own reader and writers, and refuses the settings that it cannot heed.
std::unique_ptr<Predictor> make_live_predictor(Listener listener, const CallOptions& call);

}  // namespace zoo::asr

#pragma once

#include <memory>

#include "plugins/asr/listening.h"
#include "zoo/predictor.h"

namespace zoo::asr {

std::unique_ptr<Predictor> make_predictor(Listener listener, const CallOptions& call);

}  // namespace zoo::asr

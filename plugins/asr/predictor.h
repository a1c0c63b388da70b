#pragma once

#include "plugins/asr/listening.h"
#include "zoo/predictor.h"

namespace zoo::asr {

/// `extension` is that of its output.
std::unique_ptr<Predictor> make_predictor(Listener listener, const std::string& extension);

}  // namespace zoo::asr

#pragma once

#include "plugins/asr/listening.h"
#include "zoo/predictor.h"

namespace zoo::asr {

/// It refers to the network.
std::unique_ptr<Predictor> make_predictor(const speech::Recogniser& network, Listener listener);

}  // namespace zoo::asr

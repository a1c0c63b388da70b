#pragma once

#include "plugins/asr/features.h"
#include "plugins/asr/transcriber.h"
#include "zoo/predictor.h"

namespace zoo::asr {

/// It refers to its arguments. Recordings over `max_seconds` are split at pauses.
std::unique_ptr<Predictor> make_predictor(const Frontend& frontend, const Transcriber& transcriber,
                                          double max_seconds);

}  // namespace zoo::asr

#pragma once

#include "plugins/asr/features.h"
#include "plugins/asr/transcriber.h"
#include "zoo/predictor.h"

namespace zoo::asr {

/// How recordings are cut up for the model.
struct Cutting {
  double max_seconds = 0;
  bool fills_windows = false;  ///< See PauseSplitter.
  /// Whether the model is asked to time its phrases for subtitles and long recordings.
  bool times_when_needed = false;
};

/// It refers to the first three.
std::unique_ptr<Predictor> make_predictor(const speech::Recogniser& network, const Frontend& frontend,
                                          const Transcriber& transcriber, const Cutting& cutting);

}  // namespace zoo::asr

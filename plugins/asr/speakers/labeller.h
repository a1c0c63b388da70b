#pragma once

#include <memory>
#include <optional>

#include "zoo/predictor.h"

namespace zoo::asr {

/// Takes Transcripts that have a channel or voiceprints. Once a recording has ended, it passes on the phrases
/// with their speakers, in the order of time, and then one Transcript with all the turns.
std::unique_ptr<ResultWriter> make_labeller(std::unique_ptr<ResultWriter> writer,
                                            std::optional<int> speakers);

}  // namespace zoo::asr

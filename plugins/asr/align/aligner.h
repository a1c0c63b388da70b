#pragma once

#include <deque>
#include <memory>

#include "plugins/asr/align/given_text.h"
#include "zoo/predictor.h"

namespace zoo::asr {

/// Those of the recordings that are being read, in their order.
using GivenTexts = std::deque<GivenText>;

/// Takes Transcripts with word times. Once a recording has ended, it passes on the first of `texts` in place
/// of what was heard. A text that is not of its recording is an InputError, and a passage that is not a
/// PartialResult.
std::unique_ptr<ResultWriter> with_given_text(std::unique_ptr<ResultWriter> writer,
                                              std::shared_ptr<GivenTexts> texts);

}  // namespace zoo::asr

#pragma once

#include <span>
#include <vector>

#include "plugins/asr/transcript.h"
#include "plugins/asr/voice/stretch.h"
#include "zoo/vocabulary.h"

namespace zoo::asr {

/// What was said in one piece of a window.
using Share = std::vector<Phrase>;

/// A share for each splice. A phrase that spans two is parted between its words.
std::vector<Share> share_out(std::vector<Phrase> phrases, std::span<const Splice> splices,
                             const Vocabulary& vocabulary);

/// Brings its times within the piece's speech, and puts back the pauses before that.
void restore_times(Share& share, const Splice& splice);

}  // namespace zoo::asr

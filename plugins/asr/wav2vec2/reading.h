#pragma once

#include <vector>

#include "plugins/asr/settings.h"
#include "plugins/asr/transcript.h"
#include "plugins/asr/wav2vec2/alphabet.h"

namespace zoo::asr {

/// Reads text off a CTC head's log-probabilities [frames, letters]. A pause between words ends a phrase,
/// whose times are those of its letters.
std::vector<Recognition> read_phrases(const transformer::Sequences& frames, double frame_seconds,
                                      const Alphabet& alphabet, const DecodeSettings& settings);

}  // namespace zoo::asr

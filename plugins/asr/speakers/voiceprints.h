#pragma once

#include <cstddef>
#include <vector>

#include "models/speech/speaker_encoder.h"
#include "plugins/asr/listening.h"

namespace zoo::asr {

/// From windows that slide over each stretch of its speech. Their times cover that speech, and do not
/// overlap.
std::vector<Voiceprint> voiceprints_of(const Excerpt& excerpt, const speech::SpeakerEncoder& encoder);

/// The opposite of Excerpt::time_of, for a moment that was not cut out.
std::size_t sample_of(const Excerpt& excerpt, double time);

}  // namespace zoo::asr

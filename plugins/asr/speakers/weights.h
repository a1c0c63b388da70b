#pragma once

#include "models/speech/speaker_encoder.h"

namespace zoo::asr {

/// With Resemble AI's weights, which are part of the plugin.
speech::SpeakerEncoder resemblyzer();

}  // namespace zoo::asr

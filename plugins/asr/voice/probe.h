#pragma once

#include "zoo/inputs.h"

namespace zoo::asr {

/// A model that has it learnt from speech. One that lacks it may be for other sounds, which the detector
/// would drop.
constexpr const char* speech_asset = "speech.txt";

/// Whether the detector finds speech in nearly all of a few recordings from across the corpus.
bool holds_speech(const Corpus& corpus);

}  // namespace zoo::asr

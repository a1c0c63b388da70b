#pragma once

#include "plugins/asr/speakers/settings.h"
#include "zoo/family.h"
#include "zoo/predictor.h"

namespace zoo::asr {

/// Whether there is a reference to score speakers against. Without, `speakers.collar` is an InputError.
bool has_turns(const SpeakerSettings& settings, const Inputs& inputs);

/// Takes Transcripts with their turns.
std::unique_ptr<Scorer> make_turn_scorer(const SpeakerSettings& settings, const Inputs& inputs);

/// For `zoo eval --predictions`, where `file` is RTTM too. No recording is opened.
GivenPredictions open_turns(const SpeakerSettings& settings, const Inputs& inputs, const InputFile& file);

}  // namespace zoo::asr

#pragma once

#include "zoo/family.h"

namespace zoo::asr {

/// `file` has a transcript for each recording of the inputs, by id or in their order. No recording is opened,
/// and `assets` is asked only for the spellings that `english_wer` needs.
GivenPredictions open_transcripts(const Settings& settings, const Inputs& inputs, const InputFile& file,
                                  const std::function<Assets()>& assets);

}  // namespace zoo::asr

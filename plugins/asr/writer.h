#pragma once

#include "plugins/asr/transcript.h"
#include "zoo/predictor.h"

namespace zoo::asr {

bool are_subtitles(const std::string& extension);

/// Takes Transcripts. Writes a line of text or of JSON for each recording, or the subtitles of one.
std::unique_ptr<ResultWriter> make_writer(const Destination& destination);

}  // namespace zoo::asr

#pragma once

#include "plugins/asr/transcript.h"
#include "zoo/predictor.h"

namespace zoo::asr {

bool are_subtitles(const std::string& extension);

records::Schema result_fields();

/// These take Transcripts, and give a record or a line for each recording, or the subtitles of one.
std::unique_ptr<ResultWriter> make_recorder(records::Sink& sink);
std::unique_ptr<ResultWriter> make_writer(const Destination& destination);

}  // namespace zoo::asr

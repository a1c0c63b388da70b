#pragma once

#include <memory>
#include <ostream>

#include "zoo/predictor.h"

namespace zoo::asr {

/// What a request with `stream=true` asks the predictor to write.
inline constexpr const char* events_extension = ".sse";

/// Writes the Transcripts of one recording as OpenAI's server-sent events.
std::unique_ptr<ResultWriter> make_event_writer(std::ostream& out);

}  // namespace zoo::asr

#pragma once

#include <map>
#include <string>
#include <vector>

#include "plugins/asr/transcript.h"
#include "zoo/inputs.h"

namespace zoo::asr {

/// By the recording's id.
using RecordingTurns = std::map<std::string, std::vector<Turn>>;

/// The SPEAKER lines of a file in NIST's format. It may have 1,000 speakers in a recording.
RecordingTurns read_rttm(const InputFile& file);

}  // namespace zoo::asr

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "plugins/asr/transcript.h"
#include "zoo/predictor.h"

namespace zoo::asr {

records::Schema result_fields();

/// The endings that `make_writer` knows, in lower case.
std::vector<std::string> output_formats();

bool are_subtitles(const std::string& extension);
/// What to ask of the model for a format. A model that cannot time its words need not be refused: their
/// times are then estimated, and the log says so.
bool needs_phrase_times(const std::string& extension);
bool needs_word_times(const std::string& extension);
bool needs_speakers(const std::string& extension);

/// These take Transcripts. The first gives a record for each recording, and the second one of the formats, or
/// else a line for each.
std::unique_ptr<ResultWriter> make_recorder(records::Sink& sink);
std::unique_ptr<ResultWriter> make_writer(const Destination& destination, const Settings& settings);

}  // namespace zoo::asr

#pragma once

#include <memory>

#include "plugins/asr/output/settings.h"
#include "zoo/predictor.h"

namespace zoo::asr {

/// SubRip or WebVTT.
std::unique_ptr<ResultWriter> make_subtitle_writer(const Destination& destination,
                                                   const SubtitleSettings& settings);

/// TSV with a row for each phrase.
std::unique_ptr<ResultWriter> make_phrase_table_writer(const Destination& destination);

/// NIST's two formats, with a line for each word and for each speaker's turn.
std::unique_ptr<ResultWriter> make_ctm_writer(const Destination& destination);
std::unique_ptr<ResultWriter> make_rttm_writer(const Destination& destination);

/// Praat's, with tiers of phrases and of words for each speaker.
std::unique_ptr<ResultWriter> make_text_grid_writer(const Destination& destination);

}  // namespace zoo::asr

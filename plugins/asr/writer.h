#pragma once

#include "zoo/predictor.h"

namespace zoo::asr {

/// What was heard in one stretch of a recording.
struct Transcript {
  std::string id;
  double begin = 0;
  double end = 0;
  bool is_last = true;
  std::string text;
  std::string failure;  ///< Why the recording could not be read, if it could not.
};

/// Takes Transcripts. Writes a line of text or of JSON for each recording, or the subtitles of one.
std::unique_ptr<ResultWriter> make_writer(const Destination& destination);

}  // namespace zoo::asr

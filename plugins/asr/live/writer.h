#pragma once

#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "plugins/asr/transcript.h"
#include "zoo/predictor.h"

namespace zoo::asr {

/// The words that one step has made final, if any. Their times count from the input's start.
struct LivePiece {
  std::vector<Word> words;
  std::string language;
  bool ends_in_pause = false;
  double seconds = 0;  ///< Of the input so far.
};

records::Schema live_fields();

/// These take LivePieces. The first gives a record for each that has words, and the second a line for each
/// stretch between pauses.
std::unique_ptr<ResultWriter> make_live_recorder(records::Sink& sink, bool has_word_times);
std::unique_ptr<ResultWriter> make_live_writer(std::ostream& out);

}  // namespace zoo::asr

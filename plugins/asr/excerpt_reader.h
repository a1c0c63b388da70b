#pragma once

#include <functional>
#include <memory>

#include "plugins/asr/corpus.h"
#include "plugins/asr/listening.h"
#include "plugins/asr/speakers/speakers.h"
#include "zoo/predictor.h"

namespace zoo::asr {

/// How one input is read. The listener and the speakers outlive the reader.
struct ReadingPlan {
  const Listener& listener;
  const Speakers& speakers;
  TranscriptionOptions options;
  bool is_verbose = false;
  bool stops_at_unreadable = false;      ///< Or else such a recording's Excerpt says so.
  std::function<void()> before_reading;  ///< If set, it is called for each recording that is not skipped.
};

/// Its items are the Excerpts of each recording in turn.
std::unique_ptr<ItemReader> read_excerpts(const InputFile& input, Listing listing, ReadingPlan plan);

}  // namespace zoo::asr

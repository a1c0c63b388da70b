#pragma once

// For `-o subs/` and tables that resume. In predictor.cpp, SpeechPredictor derives from SourcePredictor:
//   open_sources   lists the corpus once, and returns sources_of(listing, reader). The reader is the one that
//                  `open` gives for that listing, but it never throws for a bad recording, even a single
//                  file. Its `skip` passes over one whole recording, and may come before the first `next`.
//   outcome_of     returns outcome_of_transcript(result).

#include <any>
#include <memory>

#include "plugins/asr/corpus.h"
#include "zoo/sources.h"

namespace zoo::asr {

/// `reader` goes through the listing's utterances in their order.
Sources sources_of(const Listing& listing, std::unique_ptr<ItemReader> reader);

SourcePredictor::Outcome outcome_of_transcript(const std::any& result);

}  // namespace zoo::asr

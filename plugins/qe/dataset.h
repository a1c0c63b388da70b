#pragma once

#include <functional>

#include "plugins/qe/lexicon.h"
#include "zoo/task.h"

namespace zoo::qe {

// These two refer to the lexicon, and count "words".

/// Sources with their good translations. In training, those that are withheld are left out.
std::unique_ptr<Dataset> load_for_expert(const Inputs& inputs, const Lexicon& lexicon, Purpose purpose,
                                         const SegmentReader& reader);

/// Labelled translations. In training, `spoil` of them are swapped for worthless ones.
std::unique_ptr<Dataset> load_for_estimator(const Inputs& inputs, const Lexicon& lexicon, Purpose purpose,
                                            const SegmentReader& reader, double spoil);

struct ScoringOptions {
  std::function<Batch(const std::vector<Segment>& segments)> pack;
  double spoil = 0;            ///< The share that training gives an unrelated translation, and the score 0.
  bool needs_cosines = false;  ///< Whether scores must lie from -1 to 1.
};

/// Translations with a score or HTER.
std::unique_ptr<Dataset> load_for_scoring(const Inputs& inputs, const SegmentReader& reader,
                                          ScoringOptions options);

}  // namespace zoo::qe

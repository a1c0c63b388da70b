#pragma once

#include "plugins/qe/segment.h"
#include "zoo/family.h"

namespace zoo::qe {

/// `file` has a line for each translation of all the corpora: its HTER, its tags, or zoo's JSON with both.
/// The metrics are those that it and the labels both allow.
GivenPredictions open_estimates(const Inputs& inputs, const InputFile& file, SegmentReader reader);

}  // namespace zoo::qe

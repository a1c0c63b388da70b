#pragma once

#include <memory>

#include "zoo/family.h"
#include "zoo/predictor.h"

namespace zoo {

/// For a family without FamilySpec::results: makes JSON, JSON Lines, CSV or TSV of the lines that it writes.
std::unique_ptr<ResultWriter> reformat_lines(const FamilySpec& family, Predictor& predictor,
                                             const Destination& destination);

}  // namespace zoo

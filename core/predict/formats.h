#pragma once

#include <memory>

#include "zoo/family.h"
#include "zoo/predictor.h"

namespace zoo {

/// Whether an ending, such as ".csv", promises a format.
bool names_format(const std::string& ending);

/// Throws an InputError if the ending names a format that the family does not write itself.
void require_own_format(const FamilySpec& family, const Destination& destination);

/// A writer of the format that the destination's ending names: the family's own, or one that makes JSON, JSON
/// Lines, CSV or TSV of what that writes. Throws an InputError for a format that neither can write.
std::unique_ptr<ResultWriter> open_writer(const FamilySpec& family, Predictor& predictor,
                                          const Destination& destination);

}  // namespace zoo

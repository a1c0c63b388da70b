#pragma once

#include <string_view>

#include "tools/report/outcomes.h"
#include "tools/report/run.h"

namespace zoo::report {

/// Adds ROC, precision-recall and calibration curves and a confusion matrix, or the residuals. `noun` names
/// one of the examples. Only with `shows_examples` can a single one's target be read off.
void add_diagnostics(Section& section, const Outcomes& outcomes, std::string_view noun, bool shows_examples);

}  // namespace zoo::report

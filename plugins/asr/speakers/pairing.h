#pragma once

#include <vector>

namespace zoo::asr {

/// The largest sum of gains of which no two share a row or a column, by the Hungarian method. None is
/// negative.
double best_pairing(const std::vector<std::vector<double>>& gains);

}  // namespace zoo::asr

#pragma once

#include <optional>
#include <span>

namespace zoo {

/// A candidate is still worth training with this share of the time that it usually takes.
inline constexpr double least_useful_share = 0.3;

/// How much of the `available` work goes to the first candidate, given what each that is waiting usually
/// takes. Nothing if too little is left for it. Both are in seconds of one worker.
std::optional<double> share_of_time(std::span<const double> usual, double available);

}  // namespace zoo

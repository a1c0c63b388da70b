#include "core/train/folds/time_plan.h"

namespace zoo {

std::optional<double> share_of_time(std::span<const double> usual, double available) {
  // Another candidate is taken in only while all can have most of their time.
  constexpr double crowded_share = 0.75;
  if (least_useful_share * usual[0] > available) return std::nullopt;
  double total = usual[0];
  for (const double later : usual.subspan(1)) {
    if (crowded_share * (total + later) <= available) total += later;
  }
  return available * usual[0] / total;
}

}  // namespace zoo

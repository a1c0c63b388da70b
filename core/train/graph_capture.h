#pragma once

#include <functional>
#include <vector>

#include "zoo/task.h"

namespace zoo {

/// Records a pass once the same shapes have come a few times in a row, and from then on replays it for those
/// shapes. That is a CUDA graph: one launch in place of hundreds.
class GraphCapture {
 public:
  /// Has the effect of `pass(batch)`. `constants` are the numbers that the pass depends on beside the batch.
  void run(const Batch& batch, std::vector<double> constants, const std::function<void(const Batch&)>& pass);

 private:
  std::vector<double> _key;  // The constants, then the shapes.
  int _times_seen = 0;
  Batch _recorded;
  std::function<void()> _replay;
};

}  // namespace zoo

#pragma once

namespace zoo {

/// Stands in for that of zoo/task.h, in tests that link no libtorch and never ask for one.
struct Batch {};

}  // namespace zoo

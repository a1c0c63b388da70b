#pragma once

#include <optional>

namespace zoo {

/// What `--device auto` and `--precision auto` go by.
struct Workload {
  bool takes_bf16 = false;
  bool takes_fp16 = false;
  std::optional<double> most_operations;  ///< Of the whole job, if that can be told beforehand.
};

}  // namespace zoo

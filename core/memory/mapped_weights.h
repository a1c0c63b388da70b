#pragma once

#include "core/io/files.h"
#include "zoo/weights.h"

namespace zoo {

/// Makes a part of the file the memory of `tensor`, which keeps its shape and type. Changes to it stay in
/// this process.
void map_tensor(std::shared_ptr<const File> file, std::uint64_t offset, const at::Tensor& tensor);

/// While it lives, `initial_weight` gives this thread stand-ins.
class WeightsComeNext {
 public:
  WeightsComeNext();
  WeightsComeNext(const WeightsComeNext&) = delete;
  WeightsComeNext& operator=(const WeightsComeNext&) = delete;
  ~WeightsComeNext();
};

}  // namespace zoo

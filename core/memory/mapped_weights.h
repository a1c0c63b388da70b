#pragma once

#include "core/io/files.h"
#include "zoo/weights.h"

namespace zoo {

/// A tensor whose memory is a part of the file. Changes to it stay in this process.
at::Tensor map_tensor(const File& file, std::uint64_t offset, at::IntArrayRef shape, at::ScalarType type);

/// While it lives, `initial_weight` gives this thread stand-ins.
class WeightsComeNext {
 public:
  WeightsComeNext();
  WeightsComeNext(const WeightsComeNext&) = delete;
  WeightsComeNext& operator=(const WeightsComeNext&) = delete;
  ~WeightsComeNext();
};

}  // namespace zoo

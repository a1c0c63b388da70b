#pragma once

#include <cstddef>

namespace zoo {

/// A Task that also derives from this errs so rarely that a few validation examples cannot rank two models.
class FineTuneGuard {
 public:
  virtual ~FineTuneGuard();

  /// With fewer, best/ stays the model of `trainer.init_from`.
  virtual std::size_t least_valid_examples() const = 0;
};

}  // namespace zoo

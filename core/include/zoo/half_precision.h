#pragma once

#include "zoo/settings.h"

namespace zoo {

/// A Family that also derives from this says that its models keep their scores in bfloat16, which
/// `--precision auto` then takes on a GPU. To predict in half precision, the matrices of its AdaptableLayers
/// are loaded so.
class HalfPrecision {
 public:
  virtual ~HalfPrecision();

  /// For cards without bfloat16: whether such a model's numbers stay within the range of float16.
  virtual bool fits_fp16(const Settings& settings) const = 0;
};

}  // namespace zoo

#pragma once

#include "models/ops/int8_matrix.h"

namespace zoo::ops {

/// The keys and values of one head in int8, for attention that is not causal and knows no distances. It uses
/// one thread.
class Int8Head {
 public:
  /// Whether `--precision int8` is on, and there are enough keys for it to pay.
  static bool suits(kernels::Index keys);

  Int8Head(const kernels::HeadShape& shape, const kernels::HeadTensors& head);

  /// Reads the queries of `head`, and writes its context and, if it has them, its weights.
  void attend(const kernels::HeadShape& shape, const kernels::HeadTensors& head) const;

 private:
  Int8Matrix _keys;    // [keys, size]
  Int8Matrix _values;  // [size, keys]
};

}  // namespace zoo::ops

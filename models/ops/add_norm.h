#pragma once

#include <ATen/ATen.h>

namespace zoo::ops {

/// What the blocks of a stack add to. The last one's change waits for the next norm, which on a GPU adds it
/// in the same pass.
struct Residual {
  at::Tensor sum;     ///< [rows, width]
  at::Tensor change;  ///< Yet to be added, after dropout, if it is defined.
  double dropout = 0;

  /// Adds the change now.
  const at::Tensor& settle();
};

struct NormWeights {
  at::Tensor weight;
  at::Tensor bias;  ///< Undefined in an RMS norm.
  double epsilon = 0;
};

/// Settles `x`, and gives its norm. For a product, that may come in the product's precision.
at::Tensor add_norm(Residual& x, const NormWeights& norm, bool is_for_product);

}  // namespace zoo::ops

#pragma once

// Products on a GPU in bfloat16 or float16, whose sums need not be rounded to that.

#include <ATen/ATen.h>

namespace zoo::ops {

/// Whether products with this tensor are such.
bool has_half_product(const at::Tensor& x);

/// A weight or a bias with zeros for some more outputs, if that lets tensor cores write aligned rows, as most
/// vocabularies do not. Otherwise, or if it is undefined or not in half precision, it is as it was.
at::Tensor with_aligned_outputs(const at::Tensor& weight);

/// a x b, of matrices in half precision, in float32. It has no gradient.
at::Tensor exact_product(const at::Tensor& a, const at::Tensor& b);

/// As `linear`, with the trainer's rounded copies of float32 weights, whose gradients come in float32.
at::Tensor half_linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias);

}  // namespace zoo::ops

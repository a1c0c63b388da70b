#pragma once

// Products whose operands are rounded to bfloat16 and whose sums are float32, by oneDNN's kernels for AMX and
// AVX-512. Each function uses one thread.

#include "models/ops/kernels/kernels.h"

namespace zoo::ops {

/// Whether `--precision bf16` is on, and a product of this size gains more than rounding costs. The first
/// time, the processor's kernel is compared with float32, which takes over if they differ.
bool suits_bf16(kernels::Index columns, kernels::Index depth);

/// The floats that `pack_bf16` needs for each column. Columns come in strips of `kernels::strip_width`.
kernels::Index packed_bf16_depth(kernels::Index depth);
void pack_bf16(kernels::MatrixView b, kernels::Index depth, kernels::Index columns, float* packed);

/// Its `packed_b`, if it has one, is from `pack_bf16`.
void multiply_bf16(const kernels::Product& product);

}  // namespace zoo::ops

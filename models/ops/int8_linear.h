#pragma once

#include "models/ops/int8_matrix.h"
#include "models/ops/linear.h"

namespace zoo::ops {

/// `weight` is [out, in], and is read a few rows at a time. The bias may be undefined.
Int8Matrix quantise_weight(const at::Tensor& weight, const at::Tensor& bias);

/// Shares the work among the threads. It is for float32 on the CPU, and has no gradient.
at::Tensor int8_linear(const at::Tensor& x, const Int8Matrix& weight, const Epilogue& epilogue);

/// Computes the highest of each row of `y` again, from the float32 `weight`. A search chooses among those.
void refine_highest(const at::Tensor& y, const at::Tensor& x, const at::Tensor& weight,
                    const at::Tensor& bias);

}  // namespace zoo::ops

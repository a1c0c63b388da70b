#pragma once

// What the operators share. Each has a fused version for float32 on the CPU, and a plain libtorch one for
// everything else, which is also what the tests compare it with.

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include "models/ops/kernels/kernels.h"

namespace zoo::ops {

inline bool is_fused(const at::Tensor& tensor) {
  return tensor.is_cpu() && tensor.scalar_type() == at::kFloat;
}

/// Whether the kernels that have no gradient can serve, and may work in place.
inline bool is_fused_inference(const at::Tensor& tensor) {
  return is_fused(tensor) && !at::GradMode::is_enabled();
}

/// What libtorch computes products with this tensor in: on a GPU, that of `--precision bf16` or `fp16`.
at::ScalarType product_type(const at::Tensor& tensor);

/// The rows of a matrix, from `column` on. Null if the tensor is undefined.
inline kernels::Rows rows_of(const at::Tensor& matrix, std::int64_t column = 0) {
  return matrix.defined() ? kernels::Rows{matrix.data_ptr<float>() + column, matrix.stride(0)}
                          : kernels::Rows{};
}

inline const float* data_or_null(const at::Tensor& tensor) {
  return tensor.defined() ? tensor.const_data_ptr<float>() : nullptr;
}

/// Autograd functions take a tensor that may be undefined as an optional.
inline std::optional<at::Tensor> if_defined(const at::Tensor& tensor) {
  return tensor.defined() ? std::optional(tensor) : std::nullopt;
}

/// The `packed_b` of products with the transpose of a contiguous `weight`, in the session's precision.
at::Tensor pack_transposed(const at::Tensor& weight);

/// Shares the product among the threads.
void multiply(const kernels::Product& product);

/// [columns]
at::Tensor column_sums(kernels::MatrixView matrix, std::int64_t rows, std::int64_t columns);

/// A dropout mask's key, from libtorch's generator.
std::int64_t draw_key();

}  // namespace zoo::ops

#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

namespace zoo::tabnet {

/// Replaces each categorical feature's code, in place, by its row of a table. Numbers pass unchanged.
/// features: [rows, features]. tables: one per feature, [categories, width], or undefined for a number.
at::Tensor embed_reference(const at::Tensor& features, const std::vector<at::Tensor>& tables);

/// The same in one pass, for float32 on the CPU.
at::Tensor embed_fused(const at::Tensor& features, const std::vector<at::Tensor>& tables);

}  // namespace zoo::tabnet
